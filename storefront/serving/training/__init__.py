"""Snapshots, engine builds, pre-stored lists, evaluation, and the pruning of all these."""
