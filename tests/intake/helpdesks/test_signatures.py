"""Webhook signatures and tokens. The expected values were made with `openssl dgst -hmac`."""

import pytest

from ticketseg.intake.helpdesks.signatures import verify

BODY = b'{"a": 1}'
SHA256 = "sha256=eb88a998115295304c9d0c7b0de6e01afd87024e516d32720ce3a5fd90d31181"
SIGNED = {
    "github": {"X-Hub-Signature-256": SHA256},
    "jira": {"x-hub-signature": SHA256},
    "zammad": {"X-Hub-Signature": "sha1=94c410022c32455291a5b14181f153ff8ae21c62"},
    "zendesk": {
        "X-Zendesk-Webhook-Signature": "L9oPYfaC3W07ollVjTzEstYrU7+z+CcufX0W8v+SRzY=",
        "X-Zendesk-Webhook-Signature-Timestamp": "2026-03-05T09:30:00Z",
    },
}


@pytest.mark.parametrize("kind", SIGNED)
def test_a_signature_holds_only_for_its_secret_and_its_exact_bytes(kind):
    assert verify(kind, "shared", SIGNED[kind], BODY)
    assert not verify(kind, "other", SIGNED[kind], BODY)
    assert not verify(kind, "shared", SIGNED[kind], b'{"a":1}')
    assert not verify(kind, "shared", dict.fromkeys(SIGNED[kind], "é"), BODY)
    assert not verify(kind, "shared", {}, BODY)


def test_jira_does_not_accept_the_weaker_signature_in_the_same_header():
    assert not verify("jira", "shared", SIGNED["zammad"], BODY)


@pytest.mark.parametrize("kind", ["freshdesk", "servicenow", "token"])
def test_tokens(kind):
    for value in ("Bearer shared", "Basic dTpzaGFyZWQ=", "Basic c2hhcmVkOlg="):
        assert verify(kind, "shared", {"Authorization": value}, BODY)
        assert not verify(kind, "share", {"Authorization": value}, BODY)
    assert verify(kind, "shared", {"X-Webhook-Token": "shared"}, BODY)
    assert not verify(kind, "shared", {"Authorization": "Basic ="}, BODY)
    assert not verify(kind, "", {}, BODY)
