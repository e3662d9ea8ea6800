from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("serving", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("click", "one_click"),
        migrations.RenameModel("Shown", "Impression"),
        migrations.RenameField("click", "shown", "impression"),
        migrations.AddConstraint(
            "click", models.UniqueConstraint(fields=("impression", "product"), name="one_click")
        ),
    ]
