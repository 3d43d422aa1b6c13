"""A routing policy that stays loaded."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _native
from ._arguments import given
from ._call import without_flags
from ._catalogue import arguments_of
from .errors import FalsumError, UsageError
from .inputs import Data
from .result import Finding

__all__ = ["Routed", "Router", "RouterWarning"]

_COMMAND = "Router"


class RouterWarning(UserWarning):
    """A critic is failing or is set up otherwise than in the fit, or the scores have moved."""


class Routed(dict[str, Any]):
    """What `falsum route serve` would answer. Each key is an attribute too."""

    decision: Literal["pass", "stop", "defer"]
    decided_by: str | None
    #: P(stop), from each critic that the row reached.
    scores: dict[str, float | None]
    explanations: dict[str, dict[str, Any]]
    #: Why a critic gave no score.
    unscored: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Router:
    """Loads a policy and its models once, and decides rows as they come.

    Threads may share one, and it works without the GIL. A pickled one loads its models again.

    Args:
        policy: The file that `route_fit` wrote, its content, or that function's result.
        options: The flags of `falsum route serve` that set up critics, such as `threads`, `candidate`,
            `device`, `llm_url`, `explain`, `scores_only` and `cache`.
    """

    def __init__(self, policy: Data, **options: Any) -> None:
        arguments = arguments_of(_COMMAND)
        for name in options.keys() - arguments.keys():
            raise TypeError(f"Router() got an unexpected keyword argument {name!r}")
        values = [(arguments[name], value) for name, value in {"policy": policy, **options}.items()]
        try:
            self._router = _native.Router(
                [(one.name, given(one, value)) for one, value in values if value is not None]
            )
        except FalsumError as error:
            cause, remedy = without_flags(error.cause, _COMMAND), without_flags(error.remedy, _COMMAND)
            raise type(error)(cause, remedy, error.file, error.line) from None
        self._options = options
        for finding in self.findings:
            warnings.warn(finding.message, RouterWarning, stacklevel=2)

    def decide(self, row: Mapping[str, Any]) -> Routed:
        """Decides a row of scores or texts. A malformed one raises, and a critic that fails defers it."""
        # pandas's rows aren't mappings, but can be made into one.
        return self._decide([dict(row) if hasattr(row, "keys") else row])[0]

    def decide_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Routed]:
        """Decides each row, in order. Models get them in batches."""
        if isinstance(rows, Mapping | str) or hasattr(rows, "columns"):
            remedy = "Give a list of dicts, or give a whole table to `falsum.route_apply`."
            raise UsageError(f"`rows` is a {type(rows).__name__}", remedy)
        return self._decide([dict(row) if hasattr(row, "keys") else row for row in rows])

    def _decide(self, rows: list[Any]) -> list[Routed]:
        answers, news = self._router.decide(rows)
        for message in news:
            warnings.warn(message, RouterWarning, stacklevel=3)
        return list(map(Routed, answers))

    @property
    def policy(self) -> dict[str, Any]:
        """The policy that it follows."""
        return self._router.policy()

    @property
    def critics(self) -> dict[str, dict[str, Any]]:
        """How it runs each built-in critic: the model, precision, prompt or patterns."""
        return self._router.critics()

    @property
    def findings(self) -> list[Finding]:
        """What is amiss now."""
        return [Finding(**finding) for finding in self._router.findings()]

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self.policy, self._options

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        Router.__init__(self, state[0], **state[1])
