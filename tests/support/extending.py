"""Extends a copy of one package as a contributor would, with one file and one name in a list."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_extended(folder, module, source, *, listed_after, script):
    """`module` is the new file's path in the tree. The script runs against the copy, and prints its result as JSON."""
    package = Path(module).parts[0]
    shutil.copytree(ROOT / package, folder / "ticketseg" / package)
    added = folder / "ticketseg" / module
    added.write_text(source)
    registry = added.with_name("registry.py")
    registry.write_text(registry.read_text().replace(f'"{listed_after}"', f'"{listed_after}", "{added.stem}"', 1))
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
