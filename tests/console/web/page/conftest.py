"""The web page in Chromium. A test runs on SQLite, and with `@on_both_databases` also on PostgreSQL."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from support.page import wait_until_loaded
from support.web import TOKEN, new_desk


@pytest.fixture(scope="package")
def desks(request, tmp_path_factory):
    """Gives the served installation of a kind of database. Each test keeps to a source of its own."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(served(kind, request, tmp_path_factory.mktemp("page"))))


@contextmanager
def served(kind, request, folder):
    with new_desk(kind, request, folder) as desk, socket.create_server(("127.0.0.1", 0)) as listener:
        desk.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server = uvicorn.Server(uvicorn.Config(desk.app, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield desk
        server.should_exit = True
        thread.join()


@pytest.fixture
def desk(request, desks):
    return desks(getattr(request, "param", os.environ.get("TICKETSEG_TEST_PAGE_DATABASE", "sqlite")))


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium-headless-shell")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium-headless-shell is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(desk, browser):
    """Signed in. It fails the test on a script error, a breach of the policy, or a request to anywhere else."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("request", lambda request: desk.url not in request.url and faults.append(request.url))
    page.add_init_script(f"if (!window.name) {{ window.name = 'used'; sessionStorage.setItem('token', '{TOKEN}'); }}")
    page.goto(desk.url)
    wait_until_loaded(page)
    yield page
    page.close()
    assert faults == []
