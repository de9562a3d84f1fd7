"""Bringing a database to this version's format."""

from sqlalchemy import Connection

from ..storage.db import schema
from ..storage.db.database import Database
from .settings import Settings


def upgrade(database: Database, settings: Settings) -> None:
    """Creates or upgrades it. Safe to repeat."""

    def repair(tx: Connection, earlier_format: str) -> None:
        if earlier_format <= "0005":
            from .tickets.repairs import repair_0005

            repair_0005(tx, settings.audiences, hide_exported_comments=settings.read.unmarked_comments == "internal")

    schema.upgrade(database, repair)
