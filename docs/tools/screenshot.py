"""Takes the README's screenshot: an example ticket on the web page, with default settings, in Chromium."""

import json
import shutil
import subprocess
import sys
import tempfile

from playwright.sync_api import sync_playwright

from .examples import environment
from .pages import DOCS, ROOT

_TICKET = "source=default&ticket_id=129"
_SIZE = {"width": 1180, "height": 700}


def take_screenshot() -> None:
    ticketseg = [sys.executable, "-m", "ticketseg.console"]
    with tempfile.TemporaryDirectory() as folder:
        where = {"cwd": folder, "env": environment()}
        load = [*ticketseg, "run", ROOT / "examples/tickets.jsonl", "--suggest"]
        subprocess.run(load, stdout=subprocess.DEVNULL, check=True, **where)
        with subprocess.Popen([*ticketseg, "serve", "--port", "0"], stderr=subprocess.PIPE, **where) as server:
            try:
                _capture(next(line["url"] for line in map(json.loads, server.stderr) if line["event"] == "serving"))
            finally:
                server.terminate()


def _capture(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=_SIZE, color_scheme="light")
        page.goto(f"{url}/#/ticket?{_TICKET}")
        page.get_by_role("heading", name="Suggestions").wait_for()
        page.screenshot(path=DOCS / "images/screenshot.png", animations="disabled")
