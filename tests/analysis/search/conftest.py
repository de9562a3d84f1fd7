import uuid

import httpx
import pytest

from ticketseg.analysis.search import SearchIndex


@pytest.fixture
def opensearch_place(opensearch_url):
    name = f"test-{uuid.uuid4().hex}"
    yield {"location": opensearch_url, "name": name}
    httpx.delete(f"{opensearch_url}/{name}-data", trust_env=False, timeout=60)


@pytest.fixture(params=["tantivy", pytest.param("opensearch", marks=pytest.mark.servers)])
def place(request, tmp_path):
    """The arguments of `SearchIndex.open`, for each engine."""
    if request.param == "tantivy":
        return {"location": tmp_path / "index"}
    return request.getfixturevalue("opensearch_place")


@pytest.fixture
def index(place):
    with SearchIndex.open(**place, create=True) as opened:
        yield opened
