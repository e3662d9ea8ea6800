"""The default of `Experiment.salt`. The first migration imports it by this module's name."""

import secrets


def new_salt() -> str:
    return secrets.token_hex(8)
