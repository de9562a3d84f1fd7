import pytest

from support.logs import Desk
from support.pipeline import new_database


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def desk(request, tmp_path):
    with new_database(request.param, request, tmp_path) as database:
        yield Desk(database)
