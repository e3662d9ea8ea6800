"""The Django site: small apps, each importing only those below it."""
