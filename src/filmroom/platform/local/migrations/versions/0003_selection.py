"""The policies that other users' private batches may not seat."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table("owner_visible", sa.Column("name", sa.String, primary_key=True))
