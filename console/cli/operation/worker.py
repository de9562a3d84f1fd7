"""`ticketseg worker`: one role in this process, or several under a supervisor."""

import os
import sys
from typing import Annotated

import typer

from ....schemas.errors import SettingError
from ....services.settings import load_settings
from ....workers.roles import ROLES, run_role
from ..options import DatabaseFlag, DeviceFlag, ModelFlag

_HELP = " ".join(f"{name} {purpose}." for name, purpose in ROLES.items())
# -P: a file in the working directory must not stand in for a library.
_ONE_ROLE = [sys.executable, "-P", "-m", "ticketseg.console", "worker"]


def worker(
    roles: Annotated[list[str], typer.Argument(metavar="ROLE...", help=f"{_HELP} all is every role.")],
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
) -> None:
    """Work on the tickets from Kafka until stopped. Logs are JSON lines on standard error."""
    from ....services.telemetry.log import configure_logging
    from ....workers.monitoring import monitored
    from ....workers.supervisor import end_with_supervisor, is_supervised, supervise

    names = [name for role in roles for name in (ROLES if role == "all" else [role])]
    if unknown := [name for name in names if name not in ROLES]:
        raise SettingError(f"there is no role {unknown[0]}: give {', '.join(ROLES)} or all")
    # Child processes take their settings from the environment, where no password shows in a process list.
    flags = {"DATABASE_URL": db, "MODEL": model, "DEVICE": device}
    os.environ.update({f"TICKETSEG_{name}": value for name, value in flags.items() if value})
    settings = load_settings()
    if is_supervised():
        end_with_supervisor()
        raise typer.Exit(run_role(names[0], settings))
    with monitored(settings):
        if len(names) == 1:
            raise typer.Exit(run_role(names[0], settings))
        configure_logging(settings.log_level, "supervisor")
        raise typer.Exit(supervise(_ONE_ROLE, names, settings.grace_seconds))
