"""Signatures, and how they join. All is derived from the sightings, but for what is marked as analysts' choices."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from ...db.tables import Id, Json, UtcTime, metadata, partial_index

# A row for each row of `group_state`, with the same id. Without a sighting it is dormant, and holds no text.
signatures = Table(
    "signatures",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("family_ref", BigInteger, nullable=False),  # the earliest of those that it was joined with automatically
    Column("ticket_count", Integer, nullable=False),
    Column("own_count", Integer, nullable=False),  # sightings that are not retold
    Column("firm_count", Integer, nullable=False),
    Column("first_seen", UtcTime),
    Column("wording", Json),
    Column("place", Text, nullable=False),
    Column("function", Text, nullable=False),
    Column("in_app", Boolean, nullable=False),
    Column("shared", Json),
    Column("generic", Boolean, nullable=False),
    Column("whole_key", BigInteger),
    Column("lead_key", BigInteger),
    Column("rest_key", BigInteger),
    # Analysts' choices.
    Column("merged_with", BigInteger),  # a signature of the family that this one's was merged into
    Column("apart", BigInteger),  # it joins all with the same number, and no other
    Index("signatures_family", "family_ref"),
    partial_index("signatures_whole", "whole_key", where="whole_key IS NOT NULL"),
    partial_index("signatures_lead", "lead_key", "rest_key", where="lead_key IS NOT NULL"),
    partial_index("signatures_merged", "merged_with", where="merged_with IS NOT NULL"),
    partial_index("signatures_apart", "apart", where="apart IS NOT NULL"),
)

signature_buckets = Table(
    "signature_buckets",
    metadata,
    Column("key", BigInteger, primary_key=True),
    Column("signature_ref", BigInteger, primary_key=True),
    Column("label", BigInteger),
    Index("signature_buckets_signature", "signature_ref"),
    sqlite_with_rowid=False,
)

known_messages = Table(
    "known_messages",
    metadata,
    Column("id", Id, primary_key=True),
    Column("signature_ref", BigInteger, nullable=False),
    Column("anchor", Integer, nullable=False),
    Column("wording", Text, nullable=False),
    Column("firm", Boolean, nullable=False),
    Index("known_messages_signature", "signature_ref"),
    Index("known_messages_anchor", "anchor"),
    sqlite_autoincrement=True,
)

# A message with these phrases has become known, or is so no longer. The texts that hold them are yet to be read again.
waiting_searches = Table(
    "waiting_searches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("phrases", Json, nullable=False),
    Column("words", Json),  # the hashes of those that are in no phrase
    sqlite_autoincrement=True,
)

# An analyst's choice: what this ticket shows of the one signature's group counts for the other's.
moved_tickets = Table(
    "moved_tickets",
    metadata,
    Column("ticket_ref", BigInteger, primary_key=True),
    Column("from_ref", BigInteger, primary_key=True),
    Column("into_ref", BigInteger, nullable=False),
)

# Groups of fingerprints v1 that analysts had decided about, and that have had no ticket since the upgrade.
former_groups = Table(
    "former_groups",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("signature_ref", BigInteger, nullable=False),
)

# The sightings of fingerprints v1, until an upgrade has found what became of them.
former_sightings = Table(
    "former_sightings",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("signature_ref", BigInteger, nullable=False),
    Column("ticket_ref", BigInteger, nullable=False),
    Column("part_ref", BigInteger, nullable=False),
    Column("start_offset", Integer, nullable=False),
    Column("end_offset", Integer, nullable=False),
    Column("description", Text, nullable=False),
)
