import django.db.models.deletion
from django.db import migrations, models

import storefront.customers.models.erasures


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0003_store_settings"),
        ("customers", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ErasureKey",
            fields=[
                (
                    "store",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="catalogue.store",
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=storefront.customers.models.erasures.new_secret,
                        editable=False,
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="customer",
            name="consent_requested_at",
            field=models.DateTimeField(
                editable=False,
                help_text="They asked the shop for offers, and have not confirmed their address yet.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="order",
            name="guest_basket",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="customers.basket",
            ),
        ),
        migrations.AlterField(
            model_name="order",
            name="visit_id",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
