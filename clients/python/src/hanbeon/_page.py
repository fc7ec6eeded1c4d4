from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

import httpx

from ._transport import Call

T = TypeVar("T")


class Page(Generic[T]):
    """One page of a list. A `for` loop goes on through all those that follow."""

    def __init__(self, send: Callable[[Call], httpx.Response], call: Call):
        page = send(call).json()
        self.data: list[T] = page["data"]
        self.next_cursor: str | None = page["next_cursor"]
        """Pass it as `after` for the next page. None on the last one."""
        self._send, self._call = send, call

    def __iter__(self) -> Iterator[T]:
        page = self
        yield from page.data
        while page.next_cursor:
            page = Page(self._send, replace(self._call, query={**self._call.query, "after": page.next_cursor}))
            yield from page.data
