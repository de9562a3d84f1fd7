"""Rebuilds a bundled model from the public data."""

import argparse
from pathlib import Path

import torch

from .bundled import Folders, build_accurate, build_fast, build_open

_BUILDERS = {"fast": build_fast, "open": build_open, "accurate": build_accurate}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m research.recipes", description=__doc__)
    parser.add_argument("name", choices=_BUILDERS)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, help="default: model/weights/NAME")
    parser.add_argument("--work", type=Path, default=Path(".cache/recipes"), help="for vectors and checkpoints")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # the order of sums, and so the result, depends on the number of threads
    out = arguments.out or Path("model/weights", arguments.name)
    _BUILDERS[arguments.name](Folders(arguments.data, arguments.work, out))


main()
