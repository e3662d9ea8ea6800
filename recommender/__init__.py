"""The mathematics of IRA Storefront: arrays in, scores out. Never imports Django."""
