"""Opens the installation's database. Apart from the roles' logging, which a short command need not import."""

from sqlalchemy import Connection

from ..schemas.errors import SettingError
from ..storage.db import schema
from ..storage.db.database import Database
from ..storage.errors.grouping import former
from ..storage.queues import heartbeats
from ..storage.search import index_state
from .settings import Settings


def open_database(settings: Settings, *, unattended: bool = False) -> Database:
    return Database(settings.database_url.get_secret_value(), settings.database_schema, unattended=unattended)


def open_for_worker(settings: Settings) -> Database:
    return Database(settings.database_url.get_secret_value(), settings.database_schema, unattended=True, of_worker=True)


def check_database(database: Database) -> None:
    """Until an upgrade has ended, groups lack their names and mutes, and an erasure would miss the former ones."""
    schema.check(database)
    if database.query(former.are_left):
        raise SettingError(f"the upgrade of {database} has not ended: wait for `ticketseg init`, or run it again")


def prepare_database(database: Database, settings: Settings, *, create: bool) -> None:
    """With `create`, creates or upgrades it, which is safe to repeat. Without, refuses any but this version's."""
    if not create:
        check_database(database)
        return

    def repair(tx: Connection, earlier_format: str) -> None:
        from .tickets import corrections, environments, repairs

        if heartbeats.has_any(tx, "retrieval"):
            index_state.use(tx, index_state.HANDED_OVER)
        if earlier_format == "0005":
            hide = settings.read.unmarked_comments == "internal"
            repairs.repair_0005(tx, settings.audiences, hide_exported_comments=hide)
        if earlier_format <= "0007":
            corrections.apply_stored(tx)
        if earlier_format <= "0010":
            environments.read_all(tx)

    upgraded = schema.upgrade(database, repair)
    if upgraded or database.query(former.are_left):
        _regroup(database, settings)
    if upgraded:
        _make_briefs(database, settings)


def _regroup(database: Database, settings: Settings) -> None:
    """Outside the upgrade's transaction, as it takes long. If it is killed, the next call goes on."""
    from .context import Context
    from .errors.grouping import upgrading
    from .pipeline.stages.log_analysis import LogAnalysis

    LogAnalysis(Context(settings, database)).catch_up()
    database.transact(upgrading.settle)


def _make_briefs(database: Database, settings: Settings) -> None:
    """If this is killed, the retrieval stage goes on with it."""
    from .briefs.view import BriefKeeper
    from .context import Context

    keeper = BriefKeeper(Context(settings, database))
    while keeper.catch_up():
        pass
