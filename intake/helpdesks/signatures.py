"""Whether a webhook comes from the helpdesk that holds the secret. Every comparison takes constant time."""

import base64
import hashlib
import hmac
from collections.abc import Mapping
from typing import Literal

WebhookKind = Literal["zendesk", "jira", "github", "zammad", "freshdesk", "servicenow", "token"]

_HUB_SIGNATURES = {
    "github": ("x-hub-signature-256", "sha256"),
    "jira": ("x-hub-signature", "sha256"),
    "zammad": ("x-hub-signature", "sha1"),
}


def verify(kind: WebhookKind, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """`body` is the raw bytes as they arrived. Header names may be in any case. An empty secret verifies nothing.

    A replayed request passes: it is a duplicate, which changes nothing.
    """
    if not secret:
        return False
    key = secret.encode()
    sent = {name.lower(): value.strip().encode(errors="replace") for name, value in headers.items()}
    if kind == "zendesk":
        signed = sent.get("x-zendesk-webhook-signature-timestamp", b"") + body
        expected = base64.b64encode(hmac.digest(key, signed, "sha256"))
        return hmac.compare_digest(expected, sent.get("x-zendesk-webhook-signature", b""))
    if kind in _HUB_SIGNATURES:
        header, algorithm = _HUB_SIGNATURES[kind]
        expected = f"{algorithm}={hmac.digest(key, body, algorithm).hex()}".encode()
        return hmac.compare_digest(expected, sent.get(header, b"").lower())
    # Digests are compared, so that the time does not tell the secret's length either.
    expected = hashlib.sha256(key).digest()
    return sum(hmac.compare_digest(expected, hashlib.sha256(token).digest()) for token in _tokens(sent)) > 0


def _tokens(sent: Mapping[str, bytes]) -> list[bytes]:
    """Freshdesk and ServiceNow sign nothing: they send the secret itself."""
    scheme, _, credentials = sent.get("authorization", b"").partition(b" ")
    tokens = [sent.get("x-webhook-token", b"")]
    if scheme.lower() == b"bearer":
        tokens.append(credentials.strip())
    elif scheme.lower() == b"basic":
        try:
            user, _, password = base64.b64decode(credentials).partition(b":")
        except ValueError:
            return tokens
        tokens += (user, password)  # Freshdesk sends an API key as the user
    return tokens
