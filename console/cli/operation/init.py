"""`ticketseg init`: tables and topics."""

from typing import Annotated

import typer

from ....services.settings import load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import complain, for_people, write_json_lines


def init(
    db: DatabaseFlag = None,
    create_topics: Annotated[
        bool, typer.Option("--create-topics/--check-topics", help="Only check them where others create the topics.")
    ] = True,
    output: FormatFlag = None,
) -> None:
    """Create or upgrade the tables, and create the topics. Safe to repeat."""
    from ....services.connection import open_database
    from ....services.upgrading import upgrade

    def report(kind: str, name: str, state: str) -> None:
        if for_people(output):
            print(f"{kind.capitalize()} {name}: {state}")
        else:
            write_json_lines([{"kind": kind, "name": name, "state": state}])

    settings = load_settings({"database_url": db})
    with open_database(settings) as database:
        upgrade(database, settings)
        report("database", str(database), "ready")
    if not settings.kafka_bootstrap_servers and create_topics:
        complain("no topics were created, as TICKETSEG_KAFKA_BOOTSTRAP_SERVERS is not set")
        return
    from ....workers.topics import prepare_topics

    for topic in prepare_topics(settings, create=create_topics):
        report("topic", topic.topic, "created" if topic.created else "ready")
        for warning in topic.warnings:
            complain(f"topic {topic.topic}: {warning}")
