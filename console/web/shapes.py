"""What the routes share: the bases of their JSON shapes, and the shape of a page."""

from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")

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
