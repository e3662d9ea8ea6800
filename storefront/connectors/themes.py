"""What an owner adds to their site: the WordPress plugin, or the Liquid section for Shopify."""

import json
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

HERE = Path(__file__).parent
PLUGIN_NAME = "ira-storefront"


@dataclass(frozen=True)
class ThemeSettings:
    script: str
    store: str
    key: str  # a public one
    secret: str  # signs customers' ids


def wordpress_plugin(settings: ThemeSettings, ask_consent: bool) -> bytes:
    """A zip. The settings are in a PHP file, which a web server runs and never sends."""
    values = json.dumps(asdict(settings) | {"ask_consent": ask_consent})
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for file in sorted((HERE / "woocommerce" / "plugin").iterdir()):
            archive.write(file, f"{PLUGIN_NAME}/{file.name}")
        archive.writestr(
            f"{PLUGIN_NAME}/settings.php",
            f"<?php\nreturn json_decode(<<<'JSON'\n{values}\nJSON, true);\n",
        )
    return packed.getvalue()


def liquid_section(settings: ThemeSettings) -> str:
    lines = [f"{{%- assign ira_{name} = '{value}' -%}}" for name, value in asdict(settings).items()]
    return "\n".join([*lines, (HERE / "shopify" / "section.liquid").read_text()])
