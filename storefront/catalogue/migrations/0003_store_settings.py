from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0002_product_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="store",
            name="language",
            field=models.CharField(
                default="english", help_text="Of its products' texts, for search.", max_length=20
            ),
        ),
        migrations.AddField(
            model_name="store",
            name="shop_enabled",
            field=models.BooleanField(
                default=True,
                help_text="Untick if the store lives on its own site. Strangers then see nothing here.",
                verbose_name="built-in shop",
            ),
        ),
    ]
