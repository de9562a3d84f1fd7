"""Whether a webhook comes from the helpdesk that holds the secret. Every comparison takes constant time."""

import base64
import hashlib
import hmac
from collections.abc import Mapping

from .registry import SignatureCheck, helpdesks


def verify(kind: str, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """`body` is the raw bytes as they arrived. Header names may be in any case. An empty secret verifies nothing.

    A replayed request passes: it is a duplicate, which changes nothing.
    """
    if not secret:
        return False
    key = secret.encode()
    sent = {name.lower(): value.strip().encode(errors="replace") for name, value in headers.items()}
    helpdesk = helpdesks().get(kind)
    if helpdesk and helpdesk.check_signature:
        return helpdesk.check_signature(key, sent, body)
    # Digests are compared, so that the time does not tell the secret's length either.
    expected = hashlib.sha256(key).digest()
    return sum(hmac.compare_digest(expected, hashlib.sha256(token).digest()) for token in _tokens(sent)) > 0


def hex_signature(header: str, algorithm: str) -> SignatureCheck:
    """The check of a header such as `X-Hub-Signature: sha256=...`, which holds the body's HMAC."""

    def check(key: bytes, headers: Mapping[str, bytes], body: bytes) -> bool:
        expected = f"{algorithm}={hmac.digest(key, body, algorithm).hex()}".encode()
        return hmac.compare_digest(expected, headers.get(header, b"").lower())

    return check


def _tokens(sent: Mapping[str, bytes]) -> list[bytes]:
    """Where a sender that signs nothing may have put the secret itself."""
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
