"""Takes the manual's screenshots: the web page after the demo, with the default model, in Chromium."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from .examples import environment
from .pages import DOCS, ROOT

# Each image's address, and a heading that is there once the screen has loaded.
_SCREENS = {
    "screenshot.png": ("", "Most reported"),
    "ticket.png": ("ticket?source=tallyhouse&ticket_id=162", "Suggestions"),
}
_SIZE = {"width": 1300, "height": 928}


def take_screenshots() -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        where = {"cwd": folder, "env": environment() | {"PATH": path}}
        subprocess.run([ROOT / "demo/load"], check=True, **where)
        with subprocess.Popen(["ticketseg", "serve", "--port", "0"], stderr=subprocess.PIPE, **where) as server:
            try:
                _capture(next(line["url"] for line in map(json.loads, server.stderr) if line["event"] == "serving"))
            finally:
                server.terminate()


def _capture(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
        for name, (address, heading) in _SCREENS.items():
            page = browser.new_page(viewport=_SIZE, color_scheme="light")
            page.goto(f"{url}/#/{address}", wait_until="networkidle")
            page.get_by_role("heading", name=heading).wait_for()
            page.screenshot(path=DOCS / "images" / name, animations="disabled")
