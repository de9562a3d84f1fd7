"""Texts to spans: `Segmenter.load().segment(texts)`. It knows no tickets, broker or database.

`text` makes features, `network` scores them, `training` fits the network, and `weights` holds the bundled models.
"""

from typing import TYPE_CHECKING, Any

from ..schemas.spans import Label, Span

if TYPE_CHECKING:
    from .segmenter import Segmenter

__all__ = ["Label", "Segmenter", "Span"]


def __getattr__(name: str) -> Any:
    # Late, so that what runs no model can use this package's light modules without torch.
    if name == "Segmenter":
        from .segmenter import Segmenter

        return Segmenter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
