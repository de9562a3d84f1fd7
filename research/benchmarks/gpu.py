"""Checks that a GPU finds the spans that the CPU finds, and times it: `python -m research.benchmarks.gpu DATA`.

It runs from a checkout that is not installed, and needs torch, NumPy, safetensors and pytorch-crf; `accurate` also
needs transformers and peft.
"""

import argparse
import sys
import types
from pathlib import Path

from .common import report, seconds, tickets

_MIN_AGREEMENT = 0.99


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--model", action="append", help="can be repeated; default: open and accurate")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tickets", type=int, default=20_000, help="a tenth of them for accurate")
    arguments = parser.parse_args()
    package = sys.modules["ticketseg"] = types.ModuleType("ticketseg")
    package.__path__ = [str(Path(__file__).parents[2])]
    texts = tickets(arguments.data, arguments.tickets)
    models = arguments.model or ["open", "accurate"]
    results = [_measure(name, arguments.device, texts[:: 10 if name == "accurate" else 1]) for name in models]
    return 0 if all(results) else 1


def _measure(model: str, device: str, texts: list[str]) -> bool:
    from ticketseg.model import Segmenter

    segmenter = Segmenter.load(model, device)
    together = segmenter.segment(texts)
    report(f"`{model}` on {device}", f"{len(texts) / seconds(lambda: segmenter.segment(texts), 3):,.0f} tickets/s")
    sample = texts[: max(1, len(texts) // 20)]
    others = {
        "the CPU": Segmenter.load(model, "cpu").segment(sample),
        "each ticket alone": [segmenter.segment([text])[0] for text in sample],
    }
    agreements = []
    for name, other in others.items():
        same = sum(
            [(s.start, s.end, s.label) for s in ours] == [(s.start, s.end, s.label) for s in theirs]
            for ours, theirs in zip(together, other, strict=False)
        )
        agreements.append(same / len(sample))
        report(f"`{model}` agrees with {name}", f"{same} of {len(sample)} tickets")
    return min(agreements) >= _MIN_AGREEMENT


if __name__ == "__main__":
    sys.exit(main())
