"""Invented, model-labelled tickets of many products and languages, which keep a fine-tuned model from forgetting."""

from pathlib import Path

from .datasets import read_examples
from .examples import Example

_CHECKED_TICKETS = 150


def rehearsal_tickets() -> tuple[list[Example], list[Example]]:
    """Those to mix into a training, and those to check its result on."""
    examples = [item for item in read_examples(Path(__file__).with_suffix(".jsonl")) if isinstance(item, Example)]
    return examples[_CHECKED_TICKETS:], examples[:_CHECKED_TICKETS]
