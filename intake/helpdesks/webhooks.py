"""How one helpdesk account's webhook proves itself."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, SecretStr, field_validator

from .registry import HELPDESKS

if TYPE_CHECKING:
    WebhookKind = str
else:
    WebhookKind = Literal[*HELPDESKS, "token"]


class Webhook(BaseModel):
    """`kind` chooses the check of the signature. The payload's shape is recognised by itself."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True)

    kind: WebhookKind
    secret: SecretStr

    @field_validator("secret")
    @classmethod
    def _not_blank(cls, secret: SecretStr) -> SecretStr:
        if not secret.get_secret_value().strip():
            raise ValueError("a webhook needs a secret")
        return secret
