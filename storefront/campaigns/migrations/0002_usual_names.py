from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("campaigns", "0001_initial")]

    operations = [
        migrations.RenameModel("Tally", "DailyStats"),
        migrations.RenameModel("TallyMark", "StatsCursor"),
        migrations.RenameModel("AdvertTally", "AdvertStats"),
        migrations.RenameField("dailystats", "showings", "impressions"),
        migrations.RenameField("statscursor", "tallied_at", "counted_at"),
        migrations.RenameField("revenueplan", "allotment", "allocation"),
        migrations.RenameField("campaign", "most_exposures", "max_exposures"),
        migrations.AlterModelOptions(
            name="advertstats",
            options={"verbose_name_plural": "advert stats"},
        ),
        migrations.AlterModelOptions(
            name="dailystats",
            options={"verbose_name_plural": "daily stats"},
        ),
        migrations.RenameIndex(
            model_name="advertstats",
            new_name="campaigns_a_store_i_3befcd_idx",
            old_name="campaigns_a_store_i_27f3c4_idx",
        ),
        migrations.RenameIndex(
            model_name="dailystats",
            new_name="campaigns_d_store_i_a827ba_idx",
            old_name="campaigns_t_store_i_691533_idx",
        ),
        migrations.AlterField(
            model_name="campaign",
            name="max_exposures",
            field=models.PositiveIntegerField(
                blank=True, null=True, verbose_name="maximum exposures"
            ),
        ),
    ]
