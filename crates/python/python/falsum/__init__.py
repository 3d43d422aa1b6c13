"""Falsum tells people who build search and RAG whether a number holds up.

Each command of `falsum` is a function here, with `_` for a space: `gate`, `route_fit`, `ledger_register`.
Its flags are the keyword arguments, and it takes data in memory wherever the command reads a file.

>>> import falsum
>>> result = falsum.eval({"q1": {"a": 1}}, {"q1": {"a": 0.4, "b": 0.9}}, measure="RR")
>>> result["runs"][0]["means"]
{'RR': 0.5}
"""

from . import probes as probes
from ._native import VERSION as _VERSION
from .commands import *  # noqa: F403
from .errors import *  # noqa: F403
from .falsify_eval import *  # noqa: F403
from .result import Finding as Finding
from .result import Result as Result
from .retrievers import run_retriever as run_retriever
from .router import *  # noqa: F403

__version__ = _VERSION
