from django.db import migrations, models


def choose_identity(apps, schema_editor):
    table = apps.get_model("shop", "Reader")._meta.db_table
    schema_editor.execute(f"ALTER TABLE {table} REPLICA IDENTITY FULL")


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]

    operations = [
        migrations.RenameModel("Person", "Reader"),
        migrations.RenameField("reader", "tags", "labels"),
        migrations.AlterField("reader", "id", models.BigAutoField(primary_key=True)),
        migrations.AlterField("implicit", "note", models.TextField(unique=True, null=True)),
        migrations.AlterModelTable("tag", "labels"),
        migrations.AddConstraint("card", models.UniqueConstraint(fields=["number"], name="one_number")),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.RemoveField("card", "limit")]),
        migrations.RunPython(choose_identity, migrations.RunPython.noop),
    ]
