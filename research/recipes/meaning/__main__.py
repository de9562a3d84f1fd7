"""Writes search's word vectors and glossary: `python -m research.recipes.meaning DATA ROOT`.

It needs `pip install wordfreq`. `ROOT` is a folder into which Debian's `chromium-common` and `chromium-l10n` are
unpacked. Fit the ranking again afterwards, and raise `FORMAT` in `analysis/search/engine.py`.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

from ticketseg.analysis.search.meaning.glossary import GLOSSARY_PATH
from ticketseg.analysis.search.meaning.word_vectors import VECTORS_PATH

from .glossary import glossary
from .texts import english_sentences, english_words, openings, problems, rarer_words
from .word_vectors import word_vectors

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("root", type=Path)
parser.add_argument("--cache", type=Path, default=Path("build/teachers"), help="keeps the teachers' vectors")
arguments = parser.parse_args()

sentences = english_sentences(arguments.data, arguments.root)
words = english_words(arguments.data, sentences)
texts = [sentences, openings(arguments.data)]
np.save(VECTORS_PATH, word_vectors([words, rarer_words(words)], texts, problems(), arguments.cache))
lines = (f"{word} {gloss}\n" for word, gloss in glossary(words, arguments.root, arguments.cache).items())
GLOSSARY_PATH.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
