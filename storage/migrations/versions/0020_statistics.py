"""PostgreSQL spends less on the upkeep of its tables."""

from alembic import op

revision = "0020"
down_revision = "0019"

# No plan depends on their values, and sorting those was most of what each ANALYZE did.
_WITHOUT_STATISTICS = {
    "analysed_parts": "stamp",
    "part_state": "text markup field_times restored_by",
    "signatures": "wording shared",
    "suggestion_matches": "section shared_terms",
    "template_uses": "text",
    "ticket_briefs": "symptom tried ask errors environment digest",
    "ticket_state": "field_times restored_by last_file",
    "outbox": "payload",
}


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    for table, columns in _WITHOUT_STATISTICS.items():
        op.execute(f"ALTER TABLE {table} " + ", ".join(f"ALTER {name} SET STATISTICS 0" for name in columns.split()))
    op.execute("ALTER TABLE outbox ALTER payload SET STORAGE EXTERNAL")  # nor is a large event worth compressing
