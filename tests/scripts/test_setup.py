"""Which torch `scripts/setup` takes. pip is real; the indexes, their packages and the project are made here."""

import os
import shutil
import subprocess
import sys
import threading
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pip
import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or Path("/dev/nvidiactl").exists(), reason="Linux without a GPU"
)

BUILD_BACKEND = """
import glob, os, shutil
def build_editable(folder, *_, **__):
    return os.path.basename(shutil.copy(*glob.glob("project/*.whl"), folder))
"""
CPU_BUILD = {"torch-2.11.0+cpu", "filelock-1"}
USUAL_BUILD = {"torch-2.11.0", "filelock-1", "cuda-1"}


def write_wheel(index, name, version, *requirements):
    (index / name).mkdir(parents=True)
    metadata = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requirements)]
    files = {"METADATA": "\n".join(["Metadata-Version: 2.1", *metadata]), "WHEEL": "Wheel-Version: 1.0", "RECORD": ""}
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, content in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", content)


@pytest.fixture
def indexes(tmp_path):
    write_wheel(tmp_path / "cpu", "torch", "2.11.0+cpu", "filelock")
    write_wheel(tmp_path / "old", "torch", "2.1.0+cpu")
    write_wheel(tmp_path / "usual", "torch", "2.11.0", "filelock", "cuda")
    write_wheel(tmp_path / "usual", "filelock", "1")
    write_wheel(tmp_path / "usual", "cuda", "1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def checkout(tmp_path):
    """Its .venv has pip and nothing else."""
    root = tmp_path / "checkout"
    write_wheel(root, "project", "1", "torch>=2.11")
    shutil.copytree(Path(__file__).parents[2] / "scripts", root / "scripts")
    (root / "backend.py").write_text(BUILD_BACKEND)
    (root / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    (root / "constraints.txt").touch()
    venv.create(root / ".venv", symlinks=True)
    (site_packages(root) / "pip").symlink_to(*pip.__path__)
    return root


def site_packages(checkout):
    return next(checkout.glob(".venv/lib/*/site-packages"))


def set_up(checkout, indexes, cpu_index, *, gpu=False):
    """Returns what is installed then, beside the project."""
    (checkout / "nvidia-smi").write_text(f"#!/bin/sh\nexit {0 if gpu else 9}")
    (checkout / "nvidia-smi").chmod(0o755)
    environment = {
        "PATH": f"{checkout}:{os.defpath}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_CACHE_DIR": "1",
        "PIP_INDEX_URL": f"{indexes}/usual",
        "TORCH_CPU_INDEX": f"{indexes}/{cpu_index}",
    }
    subprocess.run([checkout / "scripts/setup"], env=environment, check=True)
    return {path.stem for path in site_packages(checkout).glob("*.dist-info")} - {"project-1"}


@pytest.mark.parametrize(
    ("cpu_index", "gpu", "installed"),
    [
        ("cpu", False, CPU_BUILD),
        ("cpu", True, USUAL_BUILD),
        ("missing", False, USUAL_BUILD),
        ("old", False, USUAL_BUILD),
    ],
)
def test_the_cpu_build_is_taken_where_there_is_no_gpu_and_its_index_has_one(
    checkout, indexes, cpu_index, gpu, installed
):
    assert set_up(checkout, indexes, cpu_index, gpu=gpu) == installed


def test_an_installed_torch_stays(checkout, indexes):
    installed = site_packages(checkout) / "torch-2.12.0+rocm.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 2.12.0+rocm")
    assert set_up(checkout, indexes, "cpu") == {installed.stem}
