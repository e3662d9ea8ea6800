import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalogue", "0004_variants"),
    ]

    operations = [
        migrations.CreateModel(
            name="Synonyms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "terms",
                    models.CharField(
                        help_text="Separate them with commas, such as: gpu, graphics card",
                        max_length=300,
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "synonyms",
                "ordering": ["terms"],
            },
        ),
        migrations.CreateModel(
            name="FailedSearch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=100)),
                ("times", models.PositiveIntegerField(default=1)),
                ("last_day", models.DateField()),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="catalogue.store",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "failed searches",
                "ordering": ["-times", "-last_day", "-pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("store", "text"), name="one_failed_search")
                ],
            },
        ),
    ]
