import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0006_fill_brands"),
        ("customers", "0003_key_digests_and_await_confirmation"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="customer",
            index=models.Index(
                models.F("store"),
                django.db.models.functions.text.Lower("external_id"),
                name="customers_by_folded_id",
            ),
        ),
        migrations.AddIndex(
            model_name="customer",
            index=models.Index(
                models.F("store"),
                django.db.models.functions.text.Lower("email"),
                name="customers_by_address",
            ),
        ),
    ]
