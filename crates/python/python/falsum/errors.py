"""Why there is no result. A FAIL is a result, and raises nothing until `Result.check` is called."""

__all__ = [
    "BlockedError",
    "CancelledError",
    "CheckFailed",
    "DriftError",
    "FalsumError",
    "FalsumWarning",
    "InputError",
    "IoError",
    "UnexpectedError",
    "UsageError",
    "VersionError",
]


class FalsumError(Exception):
    """What went wrong, what to do about it, and the file and the line if there are any."""

    def __init__(self, cause: str, remedy: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, remedy, file, line)
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else None]))
        return f"{place}{': ' if place else ''}{self.cause.rstrip('.')}. {self.remedy}"


class InputError(FalsumError, ValueError):
    """A file or a value is missing, malformed or ambiguous."""


class UsageError(FalsumError, ValueError):
    """The call contradicts itself, or names something that doesn't exist."""


class IoError(InputError):
    """The system couldn't read or write a file that is there, as on a full disk."""


class VersionError(UsageError):
    """A file was written by a later Falsum."""


class CancelledError(UsageError):
    """The work was stopped."""


class BlockedError(FalsumError, RuntimeError):
    """A model, server, data set, device or package that the work needs isn't available."""


class DriftError(FalsumError, RuntimeError):
    """Something that was locked has changed."""


class UnexpectedError(FalsumError, RuntimeError):
    """A fault that the input doesn't explain."""


class CheckFailed(AssertionError):
    """A result didn't pass. The message has the reasons and the report."""


class FalsumWarning(UserWarning):
    """A result's WARN finding, as the pytest plugin shows it."""
