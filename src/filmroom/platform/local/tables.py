"""The store's tables. A change here needs a migration, and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
)

REVISION = "0004"

metadata = MetaData()

# One row. Every write begins by advancing `revision`, which serialises the writers: revisions
# become visible in order, so a feed that has seen one has missed none before it.
clock = Table(
    "clock",
    metadata,
    Column("secret", String, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

policy_versions = Table(
    "policy_versions",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("version", Integer, nullable=False),
    Column("owner", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("build", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("name", "version", name="one_build_per_version"),
    UniqueConstraint("name", "digest", name="one_version_per_build"),
)

# The large files of policies that are folders. A `build` has only their hashes.
policy_files = Table(
    "policy_files",
    metadata,
    Column("sha256", String, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# The policies, by name, that other users' private batches may not seat.
owner_visible = Table("owner_visible", metadata, Column("name", String, primary_key=True))

batches = Table(
    "batches",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("requester", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("title", String),
    Column("description", String),
    Column("notes", String),
    Column("round_id", String, index=True),
    Column("game_version", String, nullable=False),
    Column("variant", String, nullable=False),
    Column("config", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
)

# `number` is the launch order. `files` maps each published file's name to its size, and `digests`
# to its etag and hash in a bucket. `lease` is the one that runs the episode, or that finished it.
episodes = Table(
    "episodes",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("batch_id", ForeignKey("batches.id"), nullable=False),
    Column("status", String, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("plan", JSON, nullable=False),
    Column("outcome", JSON),
    Column("files", JSON),
    Column("ended_at", Double),
    Column("lease", String),
    Column("digests", JSON),
    Index("episodes_by_lease", "lease"),
    Index("episodes_in_queue", "status", "number"),
    Index("episodes_in_order", "batch_id", "number"),
    Index("episodes_by_change", "batch_id", "revision", "number"),
    Index("episodes_by_status", "status", "batch_id", "ended_at"),
)

leases = Table(
    "leases",
    metadata,
    Column("id", String, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

# One row at most: see `check_pairing`.
pairing = Table(
    "pairing",
    metadata,
    Column("game", String, primary_key=True),
    Column("objects", String, nullable=False),
)

appearances = Table(
    "appearances",
    metadata,
    Column("policy_version_id", ForeignKey("policy_versions.id"), primary_key=True),
    Column("episode_number", ForeignKey("episodes.number"), primary_key=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", String, primary_key=True),
    Column("sha256", String, nullable=False, unique=True),
    Column("user_name", String, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)
