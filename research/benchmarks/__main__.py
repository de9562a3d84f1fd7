"""Measures speed and memory in one run, and prints a Markdown table. Run it on a quiet machine."""

import argparse
from pathlib import Path

from ticketseg.model import Segmenter

from . import pipeline, segmenting
from .common import report, tickets


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m research.benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--tickets", type=int, default=16_500)
    arguments = parser.parse_args()
    texts = tickets(arguments.data, arguments.tickets)
    segmenter = Segmenter.load(device="cpu")
    print("| Measure | Figure |\n|---|---|")
    report("Model", segmenter.version)
    rate = segmenting.beside_peers(segmenter, texts, arguments.data)
    segmenting.growth(segmenter, texts[:10_000])
    segmenting.commands(texts)
    pipeline.measure(texts, rate)


main()
