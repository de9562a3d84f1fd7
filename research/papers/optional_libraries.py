"""The libraries of the extra `papers`, imported when a recipe needs them."""

from importlib import import_module
from typing import Any

from ...schemas.errors import SettingError


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise SettingError(f"this recipe needs {error.name}: install ticketseg with the extra `papers`") from error
