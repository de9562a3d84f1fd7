"""Opens the installation's database. Apart from the roles' logging, which a short command need not import."""

from ..storage.db.database import Database
from .settings import Settings


def open_database(settings: Settings, *, unattended: bool = False) -> Database:
    return Database(settings.database_url.get_secret_value(), settings.database_schema, unattended=unattended)
