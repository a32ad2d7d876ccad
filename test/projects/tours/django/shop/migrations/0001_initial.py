from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Tag", [("slug", models.SlugField(primary_key=True))]),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.AutoField(primary_key=True)),
                ("email", models.EmailField(unique=True)),
                ("friends", models.ManyToManyField("self")),
                ("tags", models.ManyToManyField("shop.Tag")),
            ],
        ),
        migrations.CreateModel(
            name="Card",
            fields=[
                ("holder", models.OneToOneField("shop.person", models.CASCADE, primary_key=True)),
                ("number", models.CharField(max_length=16, db_column="card_no")),
                ("limit", models.DecimalField(max_digits=8, decimal_places=2, null=True)),
            ],
            options={"unique_together": {("number", "limit")}},
        ),
        migrations.CreateModel("Report", [("id", models.AutoField(primary_key=True))], options={"managed": False}),
        migrations.CreateModel("Implicit", [("note", models.TextField())]),
        migrations.CreateModel(
            "Visit",
            [
                ("pk", models.CompositePrimaryKey("person_id", "day", primary_key=True)),
                ("person", models.ForeignKey("shop.Person", models.CASCADE)),
                ("day", models.DateField()),
            ],
        ),
    ]
