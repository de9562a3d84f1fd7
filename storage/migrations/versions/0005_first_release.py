"""The format of the first release: tickets, queues, error groups, templates, search and corrections, with views."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0005"
down_revision = None

_REF = sa.BigInteger
_JSON = sa.JSON().with_variant(JSONB(), "postgresql")
_TIME = sa.DateTime(timezone=True)

_VIEWS = {
    "tickets": """
        SELECT source, ticket_id, ticket_key, subject, status, url, tags, attributes, created_at, updated_at
        FROM ticket_state WHERE NOT deleted""",
    "parts": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, p.revision, p.text, p.internal, p.author_role,
               p.created_at, p.updated_at, p.model_version
        FROM part_state p JOIN ticket_state t ON t.id = p.ticket_ref WHERE p.text IS NOT NULL""",
    "segments": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, s.label, s.start_offset, s.end_offset, s.text,
               s.confidence, s.is_log, s.quoted, p.internal, p.created_at, p.model_version
        FROM part_spans s JOIN part_state p ON p.id = s.part_ref JOIN ticket_state t ON t.id = p.ticket_ref""",
    "error_groups": """
        SELECT fingerprint, coalesce(name, title) AS title, ticket_count, first_seen, last_seen, reason, exception,
               language, muted
        FROM group_state WHERE ticket_count > 0""",
    "error_sightings": """
        SELECT g.fingerprint, t.source, t.ticket_id, t.ticket_key, p.part_id, s.start_offset, s.end_offset,
               substr(p.text, s.start_offset + 1, s.end_offset - s.start_offset) AS text, p.internal, p.created_at
        FROM fault_sightings s JOIN group_state g ON g.id = s.group_ref JOIN ticket_state t ON t.id = s.ticket_ref
        JOIN part_state p ON p.id = s.part_ref AND p.text_digest = s.text_digest""",
    "log_templates": """
        SELECT template_id, text AS template, ticket_count, line_count, first_seen, last_seen FROM template_state""",
    "log_template_sightings": """
        SELECT m.template_id, t.source, t.ticket_id, t.ticket_key, p.part_id, u.line_count, p.internal, p.created_at
        FROM template_uses u JOIN template_state m ON m.id = u.template_ref JOIN ticket_state t ON t.id = u.ticket_ref
        JOIN part_state p ON p.id = u.part_ref WHERE p.text_digest IS NOT NULL""",
    "articles": "SELECT source, article_id, title, url, text, internal FROM article_state WHERE text IS NOT NULL",
    "suggestions": """
        SELECT t.source, t.ticket_id, t.ticket_key, m.rank, m.kind, m.source AS suggested_source,
               m.cited_id AS suggested_id, m.score, m.same_error, m.shared_terms
        FROM suggestion_matches m JOIN ticket_state t ON t.id = m.ticket_ref""",
}


def _own_id() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True)


def _given_id(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


def upgrade() -> None:
    installation = op.create_table("installation", sa.Column("digest_key", sa.Text, primary_key=True))
    op.bulk_insert(installation, [{"digest_key": secrets.token_hex(32)}])
    _create_tickets()
    _create_queues()
    _create_groups()
    _create_templates()
    _create_search()
    _create_corrections()
    if op.get_bind().dialect.name == "postgresql":
        _index_words()
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def _create_tickets() -> None:
    op.create_table(
        "ticket_state",
        _own_id(),
        *_required(source=sa.Text, ticket_id=sa.Text, created_at=_TIME, updated_at=_TIME, deleted=sa.Boolean),
        *_required(field_times=_JSON),
        *_optional(ticket_key=sa.Text, subject=sa.Text, status=sa.Text, url=sa.Text, tags=_JSON, attributes=_JSON),
    )
    op.create_index("ticket_state_name", "ticket_state", ["ticket_id", "source"], unique=True)
    _partial_index("ticket_state_key", "ticket_state", ["ticket_key"], "ticket_key IS NOT NULL")
    op.create_index("ticket_state_created", "ticket_state", ["created_at"])
    op.create_index(
        "ticket_state_fields",
        "ticket_state",
        ["tags", "attributes"],
        postgresql_using="gin",
        postgresql_ops={"tags": "jsonb_path_ops", "attributes": "jsonb_path_ops"},
        sqlite_where=sa.false(),  # empty: SQLite could not search it
    )
    op.create_table(
        "part_state",
        _own_id(),
        *_required(ticket_ref=_REF, part_id=sa.Text, revision=sa.Integer, created_at=_TIME, updated_at=_TIME),
        *_required(internal=sa.Boolean, deleted=sa.Boolean, sent_to_logs=sa.Boolean, field_times=_JSON),
        *_optional(author_role=sa.Text, model_version=sa.Text, text_digest=sa.BigInteger, markup=_JSON, text=sa.Text),
    )
    op.create_index("part_state_name", "part_state", ["ticket_ref", "part_id"], unique=True)
    op.create_index("part_state_created", "part_state", ["created_at"])
    op.create_table(
        "part_spans",
        *_required(part_ref=_REF, start_offset=sa.Integer, end_offset=sa.Integer, confidence=sa.Double),
        *_required(is_log=sa.Boolean, quoted=sa.Boolean, label=sa.Text, text=sa.Text),
        sa.PrimaryKeyConstraint("part_ref", "start_offset"),
    )
    op.create_index("part_spans_label", "part_spans", ["label", "confidence"])
    op.create_table(
        "seen_events",
        *_required(ticket_ref=_REF, digest=sa.BigInteger, is_marker=sa.Boolean),
        sa.PrimaryKeyConstraint("ticket_ref", "digest"),
    )


def _create_queues() -> None:
    op.create_table(
        "inbox",
        _given_id("part_ref"),
        *_required(ticket_ref=_REF, queued_at=_TIME, chars=sa.Integer, priority=sa.SmallInteger),
        *_required(attempts=sa.SmallInteger, cause=sa.Text, ticket_name=sa.Text),
        *_optional(lease_ref=_REF, failure=sa.Text, batch_limit=sa.Integer),
    )
    _partial_index("inbox_waiting", "inbox", ["priority", "queued_at", "part_ref"], "lease_ref IS NULL")
    _partial_index("inbox_leased", "inbox", ["lease_ref"], "lease_ref IS NOT NULL")
    op.create_table("leases", _given_id("id"), *_required(expires_at=sa.Double, started=sa.Boolean))
    op.create_table("finished_leases", _given_id("id"), *_required(finished_at=sa.Double, parts=sa.Integer))
    op.create_table(
        "outbox",
        _own_id(),
        *_optional(ticket_ref=_REF, part_ref=_REF),
        *_required(size_bytes=sa.Integer, stream=sa.Text, key=sa.Text, payload=sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dead_letters",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(stage=sa.Text, reason=sa.Text, position=sa.Text, created_at=_TIME),
        *_optional(source=sa.Text, ticket_id=sa.Text, part_id=sa.Text, part_ref=_REF),
        *_optional(kafka_topic=sa.Text, kafka_partition=sa.Integer, kafka_offset=sa.BigInteger),
    )
    op.create_index("dead_letters_part", "dead_letters", ["part_ref"])
    if op.get_bind().dialect.name == "postgresql":
        # Rows pass through these in seconds: vacuum early, and do not compress what is about to be deleted.
        for queue in ("inbox", "leases", "finished_leases", "outbox"):
            op.execute(
                f"ALTER TABLE {queue} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, "
                "autovacuum_vacuum_cost_delay = 0, toast_tuple_target = 8160)"
            )


def _create_groups() -> None:
    op.create_table("analysed_parts", _given_id("part_ref"), *_required(stamp=sa.Text))
    op.create_table(
        "group_state",
        _own_id(),
        *_required(ticket_count=sa.Integer, muted=sa.Boolean, announced=sa.Boolean, fingerprint=sa.Text),
        *_optional(first_seen=_TIME, last_seen=_TIME, spiking_at=_TIME, merged_into=_REF),
        *_optional(name=sa.Text, title=sa.Text, reason=sa.Text, exception=sa.Text, language=sa.Text),
    )
    op.create_index("group_state_fingerprint", "group_state", ["fingerprint"], unique=True)
    op.create_index("group_state_size", "group_state", ["ticket_count", "fingerprint"])
    op.create_index("group_state_first_seen", "group_state", ["first_seen"])
    op.create_index("group_state_merged", "group_state", ["merged_into"])
    op.create_table(
        "fault_sightings",
        _own_id(),
        *_required(group_ref=_REF, ticket_ref=_REF, part_ref=_REF, text_digest=sa.BigInteger, created_at=_TIME),
        *_required(start_offset=sa.Integer, end_offset=sa.Integer, fingerprint=sa.Text, title=sa.Text, reason=sa.Text),
        *_optional(exception=sa.Text, language=sa.Text),
    )
    op.create_index("fault_sightings_group", "fault_sightings", ["group_ref", "created_at", "part_ref"])
    op.create_index("fault_sightings_ticket", "fault_sightings", ["ticket_ref"])
    op.create_table(
        "group_tickets",
        *_required(ticket_ref=_REF, group_ref=_REF, first_seen=_TIME, last_seen=_TIME, source=sa.Text),
        sa.PrimaryKeyConstraint("ticket_ref", "group_ref"),
    )
    op.create_index("group_tickets_group", "group_tickets", ["group_ref", "first_seen", "ticket_ref"])
    op.create_index("group_tickets_last_seen", "group_tickets", ["last_seen"])


def _create_templates() -> None:
    op.create_table(
        "template_state",
        _own_id(),
        *_required(
            line_count=sa.BigInteger, ticket_count=sa.Integer, template_id=sa.Text, bucket=sa.Text, text=sa.Text
        ),
        *_optional(first_seen=_TIME, last_seen=_TIME),
    )
    op.create_index("template_state_name", "template_state", ["template_id"], unique=True)
    op.create_index("template_state_bucket", "template_state", ["bucket"])
    op.create_index("template_state_size", "template_state", ["ticket_count", "template_id"])
    op.create_table(
        "template_uses",
        *_required(ticket_ref=_REF, template_ref=_REF, part_ref=_REF, created_at=_TIME, line_count=sa.Integer),
        *_required(text=sa.Text),
        sa.PrimaryKeyConstraint("ticket_ref", "template_ref", "part_ref"),
    )
    op.create_index("template_uses_template", "template_uses", ["template_ref", "created_at"])


def _create_search() -> None:
    op.create_table(
        "article_state",
        _own_id(),
        *_required(source=sa.Text, article_id=sa.Text, version=sa.Integer, internal=sa.Boolean),
        *_optional(title=sa.Text, url=sa.Text, text=sa.Text, spans=_JSON),
    )
    op.create_index("article_state_name", "article_state", ["article_id", "source"], unique=True)
    op.create_table("suggestion_sets", _given_id("ticket_ref"), *_required(revision=sa.Integer))
    op.create_table(
        "suggestion_matches",
        *_required(ticket_ref=_REF, score=sa.Double, rank=sa.SmallInteger, same_error=sa.Boolean),
        *_required(kind=sa.Text, source=sa.Text, cited_id=sa.Text, section=sa.Text, shared_terms=_JSON),
        sa.PrimaryKeyConstraint("ticket_ref", "rank"),
    )
    op.create_index("suggestion_matches_cited", "suggestion_matches", ["cited_id"])
    op.create_table("search_index", sa.Column("identity", sa.Text, primary_key=True), *_required(filled=sa.Boolean))
    op.create_table("purges", _own_id(), sa.Column("ticket_ref", sa.BigInteger), sqlite_autoincrement=True)
    op.create_table(
        "presences",
        _given_id("id"),
        *_required(since=sa.Double, expires_at=sa.Double, role=sa.Text, place=sa.Text),
    )


def _create_corrections() -> None:
    op.create_table("corrections", _given_id("part_ref"), *_required(spans=_JSON, corrected_at=_TIME))
    # A trigger, so that no way of editing, deleting or erasing a text can forget them.
    trigger = "CREATE TRIGGER drop_correction AFTER UPDATE OF text_digest ON part_state FOR EACH ROW"
    dropping = "DELETE FROM corrections WHERE part_ref = OLD.id;"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} WHEN OLD.text_digest IS NOT NEW.text_digest BEGIN {dropping} END")
        return
    op.execute(
        "CREATE FUNCTION drop_correction() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT "
        f"AS $$ BEGIN {dropping} RETURN NULL; END $$"
    )
    op.execute(f"{trigger} WHEN (OLD.text_digest IS DISTINCT FROM NEW.text_digest) EXECUTE FUNCTION drop_correction()")


def _index_words() -> None:
    """Runs of ASCII letters and digits, so that no locale or extension matters. PostgreSQL's own parser would keep a
    path or a dotted name whole. The cuts keep any text within what a tsvector can hold."""
    op.execute(
        """CREATE FUNCTION span_words(text) RETURNS tsvector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
        SELECT array_to_tsvector(array_remove(
            regexp_split_to_array(lower(left($1, 1000000) COLLATE "C"), '[^a-z0-9]+')::varchar(24)[]::text[], ''))
        $$"""
    )
    op.create_index("part_spans_words", "part_spans", [sa.text("span_words(text)")], postgresql_using="gin")
    # Each ANALYZE would take seconds to split 30,000 spans into words. A search judges its words by its own sample.
    op.execute("ALTER INDEX part_spans_words ALTER COLUMN 1 SET STATISTICS 0")
    # The batch that fills the list has to merge it, which at the default of 4 MB takes 300 ms.
    op.execute("ALTER INDEX part_spans_words SET (gin_pending_list_limit = 512)")
