from django.db import migrations, models


class Migration(migrations.Migration):
    """Takes the model over from `jobs`. Its table stays as it is."""

    initial = True
    dependencies = [("jobs", "0003_move_filechunk")]
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="FileChunk",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("name", models.TextField()),
                        ("number", models.PositiveIntegerField()),
                        ("data", models.BinaryField()),
                    ],
                    options={
                        "db_table": "jobs_filechunk",
                        "constraints": [
                            models.UniqueConstraint(fields=("name", "number"), name="one_chunk")
                        ],
                    },
                )
            ]
        )
    ]
