"""The page that a store opens on."""
