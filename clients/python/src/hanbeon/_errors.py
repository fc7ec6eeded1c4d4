from .types import ErrorCode


class HanbeonError(Exception):
    """A call that did not succeed."""

    def __init__(self, detail: str, status: int | None = None, code: ErrorCode | None = None, field: str | None = None):
        super().__init__(": ".join(str(part) for part in (status, code, detail) if part))
        self.status = status
        """None if nothing answered."""
        self.code = code
        """Stable, so branch on it. None if hanbeon itself did not answer."""
        self.field = field
        """The field, header or parameter at fault."""


class RefusedError(HanbeonError):
    """The request was refused, and changed nothing."""


class UnknownResultError(HanbeonError):
    """The request may have been carried out. Repeat it later, under `idempotency_key` if it has one."""

    idempotency_key: str | None = None
