"""What the routes share: the base of their JSON shapes, and paging by cursor."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic_core import to_json

T = TypeVar("T")

Key = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern="^[^\\x00]*$")]


class ApiModel(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class RequestModel(ApiModel):
    """A misspelt field is refused: ignoring a filter would give a wrong answer that looks right."""

    model_config = ConfigDict(extra="forbid")


class Page(ApiModel, Generic[T]):
    items: list[T]
    next_cursor: str | None
    """Give it as `cursor`, with the same filters, for the next page. Null on the last."""


class Paging(RequestModel):
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    cursor: str | None = None

    def after(self, shape: TypeAdapter[T]) -> T | None:
        """The place in the list that the cursor stands for."""
        try:
            return shape.validate_json(base64.urlsafe_b64decode(self.cursor + "==")) if self.cursor else None
        except (ValueError, OverflowError):
            raise HTTPException(422, "cursor: give the `next_cursor` of the page before") from None

    def page(self, rows: Sequence[T], place: Callable[[T], object]) -> dict[str, Any]:
        """`rows` were fetched with `limit + 1`, which tells whether more follow."""
        items = rows[: self.limit]
        cursor = base64.urlsafe_b64encode(to_json(place(items[-1]))).rstrip(b"=") if len(rows) > self.limit else None
        return {"items": items, "next_cursor": cursor and cursor.decode()}
