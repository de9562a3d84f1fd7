"""`ticketseg serve`: webhooks, the HTTP API and the web page."""

from typing import Annotated

import typer

from ....services.settings import load_settings
from ..options import DatabaseFlag, DeviceFlag, ModelFlag


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs TICKETSEG_API_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    db: DatabaseFlag = None,
    webhooks_only: Annotated[bool, typer.Option("--webhooks-only", help="No API and no web page.")] = False,
    pipeline: Annotated[
        bool | None,
        typer.Option(
            "--pipeline/--no-pipeline",
            help="Segment and analyse what comes in here, as `run` does, and not in a fleet of workers.",
            show_default="on with SQLite and no Kafka",
        ),
    ] = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
) -> None:
    """Serve the web page, the HTTP API and the helpdesks' webhooks."""
    from ....services.telemetry.log import configure_logging
    from ...web import server

    settings = load_settings({"database_url": db, "model": model, "device": device})
    configure_logging(settings.log_level, "serve")
    server.serve(settings, host, port, webhooks_only=webhooks_only, pipeline=pipeline)
