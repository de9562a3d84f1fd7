"""The texts of the three domain language models: code blocks, programs, and configuration files with logs."""

import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

from ....intake.logs.detection import is_log
from ....intake.masking import mask
from ....intake.options import ReadOptions
from ....schemas.updates import PartText
from ..recipes import Language
from .vectors import leading

_MAX_CHARS = 7_000_000
_MAX_TEXT_CHARS = 4000
_PROGRAMS = {".py", ".c", ".h", ".cpp", ".java", ".go", ".js", ".sh", ".pm"}
_CONFIGURATION = {".conf", ".cfg", ".cnf", ".ini", ".list", ".properties", ".rules", ".service", ".toml", ".yaml"}
_SYSTEM_FOLDERS = ("/etc", "/usr/lib/systemd", "/usr/lib/udev", "/usr/share")


def domain_texts(language: Language, corpus: Sequence[PartText]) -> list[str]:
    """Each model gets as much text as the corpus has in code blocks. Where there are no files, those stand in."""
    blocks = [part.text[start:end][:_MAX_TEXT_CHARS] for part in corpus for start, end in part.code_blocks]
    size = min(_MAX_CHARS, sum(map(len, blocks)))
    texts: Iterable[str] = ()
    if language == "prog":
        texts = _files(_package_folders(), _PROGRAMS)
    elif language == "config":
        texts = chain(leading(_files(_SYSTEM_FOLDERS, _CONFIGURATION), size // 2), filter(is_log, blocks))
    return list(leading(texts, size)) or list(leading(blocks, size))


def _package_folders() -> list[str]:
    return [folder for folder in sys.path if Path(folder).name in {"site-packages", "dist-packages"}]


def _files(folders: Iterable[str], suffixes: set[str]) -> Iterator[str]:
    """Takes the kinds of file in turn, so that the most common does not crowd out the others."""
    paths = sorted(path for folder in folders for path in Path(folder).rglob("*") if path.suffix in suffixes)
    Random(0).shuffle(paths)
    kinds = ([path for path in paths if path.suffix == suffix] for suffix in sorted(suffixes))
    for path in filter(None, chain.from_iterable(zip_longest(*kinds))):
        # Only what every user may read, and masked, so that no secret of this machine reaches a model.
        with suppress(OSError, UnicodeDecodeError):
            if path.is_file() and path.stat().st_mode & stat.S_IROTH:
                with path.open(encoding="utf-8") as file:
                    yield mask(file.read(_MAX_TEXT_CHARS), ReadOptions())
