from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("customers", "0004_folded_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="customer",
            name="consent_refused_at",
            field=models.DateTimeField(
                editable=False,
                help_text="When the API or their platform last said no to mail.",
                null=True,
            ),
        ),
    ]
