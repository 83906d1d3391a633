"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    clock = op.create_table(
        "clock",
        sa.Column("secret", sa.String, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(clock, [{"secret": secrets.token_hex(32), "revision": 0}])
    op.create_table(
        "policy_versions",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("owner", sa.String, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("build", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("name", "version", name="one_build_per_version"),
        sa.UniqueConstraint("name", "digest", name="one_version_per_build"),
    )
    op.create_table(
        "batches",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("requester", sa.String, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("title", sa.String),
        sa.Column("description", sa.String),
        sa.Column("notes", sa.String),
        sa.Column("round_id", sa.String, index=True),
        sa.Column("game_version", sa.String, nullable=False),
        sa.Column("variant", sa.String, nullable=False),
        sa.Column("config", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
    )
    op.create_table(
        "episodes",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("batch_id", sa.String, sa.ForeignKey("batches.id"), nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("plan", sa.JSON, nullable=False),
        sa.Column("outcome", sa.JSON),
        sa.Column("files", sa.JSON),
        sa.Column("ended_at", sa.Double),
    )
    op.create_index("episodes_in_order", "episodes", ["batch_id", "number"])
    op.create_index("episodes_by_change", "episodes", ["batch_id", "revision", "number"])
    op.create_index("episodes_by_status", "episodes", ["status", "batch_id", "ended_at"])
    op.create_table(
        "appearances",
        sa.Column(
            "policy_version_id", sa.String, sa.ForeignKey("policy_versions.id"), primary_key=True
        ),
        sa.Column("episode_number", sa.Integer, sa.ForeignKey("episodes.number"), primary_key=True),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("sha256", sa.String, nullable=False, unique=True),
        sa.Column("user_name", sa.String, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
