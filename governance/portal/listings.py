"""A list that knows its length, and reads only the rows that are shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.paginator import Page, Paginator

T = TypeVar("T")

PAGE = 20


@dataclass(frozen=True)
class Listing(Generic[T]):
    # A list or a queryset, in the order of the rows.
    keys: Any
    # It leaves out what has gone meanwhile.
    read: Callable[[list[Any]], list[T]]

    def page(self, number: str | None = None, size: int = PAGE) -> "Page[T]":
        """A number past the end gives the last page, since a list shrinks when things are forgotten."""
        page: Page[T] = Paginator(self.keys, size).get_page(number)
        page.object_list = self.read(list(page.object_list)) if page.paginator.count else []
        return page

    def fixed(self) -> "Listing[T]":
        """Rows that come or go later move no others."""
        return Listing(list(self.keys), self.read)

    def chunks(self, size: int) -> Iterator[list[T]]:
        return (self.read(self.keys[start : start + size]) for start in range(0, len(self.keys), size))
