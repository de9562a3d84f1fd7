"""Opens the installation's database. Apart from the roles' logging, which a short command need not import."""

from sqlalchemy import Connection

from ..storage.db import schema
from ..storage.db.database import Database
from .settings import Settings


def open_database(settings: Settings, *, unattended: bool = False) -> Database:
    return Database(settings.database_url.get_secret_value(), settings.database_schema, unattended=unattended)


def prepare_database(database: Database, settings: Settings, *, create: bool) -> None:
    """With `create`, creates or upgrades it, which is safe to repeat. Without, refuses any but this version's."""

    def repair(tx: Connection, earlier_format: str) -> None:
        if earlier_format <= "0005":
            from .tickets.repairs import repair_0005

            repair_0005(tx, settings.audiences, hide_exported_comments=settings.read.unmarked_comments == "internal")

    if create:
        schema.upgrade(database, repair)
    else:
        schema.check(database)
