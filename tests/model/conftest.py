import pytest


@pytest.fixture(scope="session")
def segmenter():
    from ticketseg.model import Segmenter

    return Segmenter.load(device="cpu")
