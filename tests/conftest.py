"""Fixtures for every test."""

import gc
import logging
import os
import sys

import pytest
import structlog

from support.servers import common_servers

_SERVER_FIXTURES = {"servers", "opensearch_url"}


def pytest_configure():
    # A developer's shell may point at a real installation, which no test may touch.
    for name in list(os.environ):
        if name.startswith("TICKETSEG_") and not name.startswith("TICKETSEG_TEST_"):
            del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries are a million objects that stay, which every full collection of garbage would search again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # as the command does
        gc.enable()


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if _SERVER_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.servers)


@pytest.fixture(autouse=True, scope="session")
def _log_to_the_present_stderr():
    """A command that a test calls in this process would go on logging to that call's stream, which is closed."""
    structlog.dev.ConsoleRenderer.get_active().exception_formatter = structlog.dev.plain_traceback  # rich takes seconds
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(structlog, "WriteLoggerFactory", lambda _stream: lambda: structlog.WriteLogger(sys.stderr))
        patch.setattr(logging, "basicConfig", lambda **_: None)
        yield


@pytest.fixture(autouse=True)
def _default_log_level():
    yield
    structlog.reset_defaults()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Kafka, Redis and PostgreSQL, shared by all tests: use your own schema, topics, groups and queue."""
    with common_servers(tmp_path_factory) as running:
        yield running


@pytest.fixture(scope="session")
def opensearch_url(tmp_path_factory):
    """OpenSearch, shared by all tests: use your own index."""
    with common_servers(tmp_path_factory, "opensearch") as running:
        yield running.environment["TICKETSEG_OPENSEARCH_URL"]
