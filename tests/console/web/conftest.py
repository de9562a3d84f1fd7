import pytest

from support.web import new_desk


@pytest.fixture(scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def desk(request, tmp_path_factory):
    """Shared: each test keeps to a source of its own."""
    with new_desk(request.param, request, tmp_path_factory.mktemp("desk")) as desk:
        yield desk
