"""Shows Falsum's warnings in any test, and fails one marked `falsum` on a result that doesn't pass."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from ._call import WATCHERS, without_flags
from .errors import FalsumWarning
from .result import Result

_RESULTS = "falsum_results"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("falsum").addoption(
        "--falsum", action="store_true", help="treat every test as if it were marked `falsum`"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "falsum(inconclusive='fail'): fail if a Falsum result in the test or its fixtures doesn't pass. "
        "INCONCLUSIVE alone may 'pass' or 'skip' instead.",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Iterator[None]:
    with _watching(item):
        yield


# Not a wrapper of the newer kind, which would stop pytest before version 8 from starting at all.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    with _watching(item):
        outcome = yield
    if not _is_marked(item):
        return
    # A fixture of a wider scope may have made its result during an earlier test.
    shared = [value for value in getattr(item, "funcargs", {}).values() if isinstance(value, Result)]
    results = list({id(result): result for result in vars(item).pop(_RESULTS) + shared}.values())
    item.add_report_section("call", "falsum", "\n\n".join(map(str, results)))
    if outcome.excinfo is None:
        try:
            _judge(item, results)
        except (pytest.fail.Exception, pytest.skip.Exception) as verdict:
            outcome.force_exception(verdict)


def _is_marked(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("falsum") or item.config.getoption("falsum"))


@contextmanager
def _watching(item: pytest.Item) -> Iterator[None]:
    before = list(WATCHERS)
    WATCHERS.append(lambda result: _warn(item, result))
    if _is_marked(item):
        WATCHERS.append(vars(item).setdefault(_RESULTS, []).append)
    try:
        yield
    finally:
        WATCHERS[:] = before


def _warn(item: pytest.Item, result: Result) -> None:
    """The warning is the test's own, so that pytest's summary names it, and its filters apply."""
    path, line, _ = item.reportinfo()
    for finding in result.findings:
        if finding.level == "WARN":
            message = f"{result.command}: {without_flags(finding.message, result.command)} [{finding.code}]"
            warnings.warn_explicit(message, FalsumWarning, str(path), (line or 0) + 1)


def _judge(item: pytest.Item, results: list[Result]) -> None:
    marker = item.get_closest_marker("falsum")
    choices = dict(marker.kwargs) if marker else {}
    inconclusive = choices.pop("inconclusive", "fail")
    if choices or inconclusive not in ("fail", "pass", "skip") or marker and marker.args:
        pytest.fail("The falsum mark takes only inconclusive='fail', 'pass' or 'skip'.", pytrace=False)
    failed = [result for result in results if not result]
    undecided = all(result.outcome == "INCONCLUSIVE" and len(result.failures) == 1 for result in failed)
    reasons = "\n".join(reason for result in failed for reason in result.failures)
    if failed and (inconclusive == "fail" or not undecided):
        pytest.fail(reasons, pytrace=False)
    if failed and inconclusive == "skip":
        pytest.skip(reasons)
