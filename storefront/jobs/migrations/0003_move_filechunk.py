from django.db import migrations


class Migration(migrations.Migration):
    """Hands the model over to `storage`. Its table stays as it is."""

    dependencies = [("jobs", "0002_index_alive_at")]
    operations = [
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("FileChunk")])
    ]
