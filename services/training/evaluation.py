"""A model's spans beside the labelled ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...model.training.examples import Example
from ...model.training.mistakes import mistakes_page
from ...model.training.scoring import Comparison, compare, score
from ...schemas.errors import SettingError


class Evaluation:
    """Of the model alone: a team's error codes take no part."""

    def __init__(self, model: str | Path, device: str, examples: Sequence[Example]) -> None:
        from ...model import Segmenter

        segmenter = Segmenter.load(model, device)
        self.model_version = segmenter.version
        found = segmenter.segment([example.text for example in examples])
        self.comparisons: list[Comparison] = list(map(compare, examples, found))

    def scores(self) -> dict[str, Any]:
        return {"model_version": self.model_version, **score(self.comparisons)}

    def write_mistakes(self, page: Path) -> None:
        try:
            page.write_text(mistakes_page(self.comparisons, self.model_version), encoding="utf-8", errors="replace")
        except OSError as error:
            raise SettingError(f"cannot write {page}: {error.strerror}") from error
