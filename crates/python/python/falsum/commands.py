"""Every command as a function. `commands.pyi` has their types."""

from ._functions import functions as _functions

_FUNCTIONS = _functions()
__all__ = list(_FUNCTIONS)
globals().update(_FUNCTIONS)
