import secrets

import httpx
import pytest

from support.pipeline import new_database
from support.retrieval import Desk
from ticketseg.services.settings import Settings


@pytest.fixture(autouse=True)
def data_home(tmp_path, monkeypatch):
    """Where the index of a PostgreSQL database lies by default."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


@pytest.fixture
def opensearch_settings(opensearch_url):
    name = f"test-{secrets.token_hex(8)}"
    yield {"opensearch_url": opensearch_url, "opensearch_index": name}
    httpx.delete(f"{opensearch_url}/{name}-data", trust_env=False, timeout=60)


def _desk(request, folder, kind, engine="tantivy"):
    settings = request.getfixturevalue("opensearch_settings") if engine == "opensearch" else {}
    with new_database(kind, request, folder) as database:
        yield Desk(database, Settings(**settings))


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def desk(request, tmp_path):
    """Each database, with the embedded index in its default place."""
    yield from _desk(request, tmp_path, request.param)


@pytest.fixture(params=["sqlite tantivy", pytest.param("postgresql opensearch", marks=pytest.mark.servers)])
def any_desk(request, tmp_path):
    """Each database and each engine."""
    yield from _desk(request, tmp_path, *request.param.split())


@pytest.fixture
def local_desk(request, tmp_path):
    yield from _desk(request, tmp_path, "sqlite")
