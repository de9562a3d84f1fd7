"""What is particular to OpenSearch: its failures."""

import logging
import socket

import httpx
import pytest

from support.search import found, ticket
from ticketseg.analysis.search import SearchIndex
from ticketseg.schemas.errors import SettingError, UnavailableError


@pytest.fixture
def server(opensearch_place):
    with httpx.Client(base_url=opensearch_place["location"], trust_env=False, timeout=60) as client:
        yield client


def test_a_server_that_is_down_is_unavailable_and_its_password_is_not_told(caplog):
    caplog.set_level(logging.DEBUG)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError) as raised:
            SearchIndex.open(f"http://admin:s3cret@127.0.0.1:{closed.getsockname()[1]}")
    assert "s3cret" not in f"{raised.value}{caplog.text}"


@pytest.mark.parametrize(
    ("location", "name"),
    [("redis://127.0.0.1", "a"), ("http://127.0.0.1:port", "a"), ("http://", "a"), ("http://127.0.0.1:0", "a,*")],
)
def test_a_wrong_url_or_name_is_a_setting_error(location, name):
    with pytest.raises(SettingError):
        SearchIndex.open(location, name=name)


def test_a_blocked_index_is_waited_for(opensearch_place, server):
    with SearchIndex.open(**opensearch_place, create=True) as index:
        server.put(f"/{opensearch_place['name']}/_block/write").raise_for_status()
        with pytest.raises(UnavailableError, match="cluster_block_exception"):
            index.write([ticket("1", "disk full")])


def test_a_write_does_not_bring_a_removed_index_back_without_its_mappings(opensearch_place, server):
    name = opensearch_place["name"]
    with SearchIndex.open(**opensearch_place, create=True) as index:
        server.delete(f"/{name}-data").raise_for_status()
        with pytest.raises(UnavailableError, match="index_not_found"):
            index.write([ticket("1", "disk full")])
        with pytest.raises(UnavailableError, match="index_not_found"):
            found(index, "disk")
    assert server.head(f"/{name}").status_code == 404


def test_someone_else_s_index_is_never_reset(opensearch_place, server):
    name = opensearch_place["name"]
    server.put(f"/{name}-data", json={"aliases": {name: {}}}).raise_for_status()
    with pytest.raises(SettingError, match="holds other data"):
        SearchIndex.open(**opensearch_place, reset=True)
    assert server.head(f"/{name}").status_code == 200
