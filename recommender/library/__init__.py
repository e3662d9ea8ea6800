"""The engines on data frames, without a site."""
