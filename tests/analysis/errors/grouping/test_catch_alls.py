"""Which groups have one message and many causes. Each text stands for a ticket of the group."""

import pytest

from ticketseg.analysis.errors.fingerprints import fingerprint
from ticketseg.analysis.errors.grouping.catch_alls import is_catch_all
from ticketseg.analysis.errors.grouping.descriptions import Variant, values_of


def thrown(message, *classes):
    return [f"{message}\n\tat shop.{name}.show({name}.java:3)" for name in classes]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Failed to install the reader plugin"], True),
        (["Template compiler failed"], True),
        (["Unknown error occurred while testing the printer connection"], True),
        (["Failed to install the reader plugin because it is too old"], False),
        (["Failed to locate the reader plugin"], False),
        (["Failed to deliver the package"], False),
        (["Payment authorisation failed"], False),
        (thrown("java.lang.IllegalStateException: The view already has a parent", "Cart", "Tax", "Map"), True),
        (thrown("java.lang.IllegalStateException: The view already has a parent", "Cart", "Cart", "Map"), False),
        (thrown("java.io.IOException: No space left on device", "Cart", "Tax", "Map"), False),
        ([f"failed to open file {path}: No such file or directory (os error 2)" for path in ("/a/b", "/c/d")], True),
        (["failed to open file /etc/shop.conf: No such file or directory (os error 2)"] * 2, False),
        ([f"Error 10014: Wrong arguments: {why}" for why in ("type", "count", "order", "length", "format")], True),
        (
            [f"Error 10014: {why}" for why in ("wrong type", "falscher typ", "mauvais type", "tipo errato", "fel")],
            False,
        ),
    ],
)
def test_a_group_is_a_catch_all_if_its_message_leaves_the_cause_open(texts, expected):
    faults = list(map(fingerprint, texts))
    variants = [
        Variant(one.wording, one.place, one.function, one.in_app, 1, True, values_of(one.text)) for one in faults
    ]
    assert is_catch_all(variants[0], faults[0].text, variants) is expected
