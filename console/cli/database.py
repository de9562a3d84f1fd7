"""How a command opens the installation. Apart from `options`, as a command without a database need not import it."""

from contextlib import AbstractContextManager

from ...services.queries.access import Access, operator_access
from ...services.settings import load_settings


def opened(db: str | None, *, create: bool = False, **flags: object) -> AbstractContextManager[Access]:
    """`flags` are the command's other settings, and `access.settings` has them all."""
    return operator_access(load_settings({"database_url": db, **flags}), create=create)
