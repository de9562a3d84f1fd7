"""How one helpdesk account's webhook proves itself."""

from pydantic import BaseModel, SecretStr


class Webhook(BaseModel):
    kind: str
    secret: SecretStr
