import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision: str = "a1"
down_revision = None

KINDS = ("book", "film")


def stamps(nullable=False):
    return [sa.Column(f"{name}_at", sa.DateTime(timezone=True), nullable=nullable) for name in ["created", "changed"]]


def upgrade():
    for kind in KINDS:
        op.create_table(
            kind + "s",
            sa.Column("id", sa.BigInteger, primary_key=True),
            sa.Column("code", sa.String(12), unique=True, index=True),
            sa.Column("tags", postgresql.ARRAY(sa.Text())),
            sa.Column("data", sa.JSON().with_variant(postgresql.JSONB(), "postgresql")),
            *stamps(),
        )
    op.create_table(
        "loans",
        sa.Column("book_id", sa.BigInteger(), sa.ForeignKey("books.id")),
        sa.Column("state", sa.Enum("out", "back", name="loan_state"), server_default="out"),
        sa.Column("fee", sa.Numeric(6, 2)),
        sa.UniqueConstraint("book_id", "state"),
    )
    op.add_column("loans", sa.Column("id", sa.Integer, primary_key=True))
    with op.batch_alter_table("films") as batch:
        batch.alter_column("code", new_column_name="sku", type_=sa.Text, nullable=False)
        batch.drop_constraint("films_pkey", type_="primary")
        batch.create_unique_constraint(None, ["id"])
    if op.get_bind().dialect.name == "sqlite":
        op.drop_table("books")
    else:
        op.create_index(op.f("ix_loans_fee"), "loans", ["fee"], unique=True)
    op.get_bind().execute(sa.text("ALTER TABLE {} " "REPLICA IDENTITY %s".format("films") % "FULL"))
