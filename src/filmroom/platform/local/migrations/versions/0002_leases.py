"""Leases, the digests of files in a bucket, and what a shared store belongs with."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "leases",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "pairing",
        sa.Column("game", sa.String, primary_key=True),
        sa.Column("objects", sa.String, nullable=False),
    )
    op.add_column("episodes", sa.Column("lease", sa.String))
    op.add_column("episodes", sa.Column("digests", sa.JSON))
    op.create_index("episodes_by_lease", "episodes", ["lease"])
    op.create_index("episodes_in_queue", "episodes", ["status", "number"])
    op.execute("UPDATE episodes SET status = 'pending' WHERE status = 'running'")
