"""A digest of a user's method: its source, and that of the helpers and values that it names.

It need not see everything, because a stored run is repeated before any is reused (repeats.py).
Installed code counts by its name, and an estimator also by any `VERSION`. Comments, layout and the
version of Python do not count.
"""

import ast
import dis
import hashlib
import inspect
import re
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from numbers import Number
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

_PYTHONS_AND_OURS = (sysconfig.get_path("stdlib"), "<frozen", str(Path(__file__).parents[1]))
_PACKAGES = re.compile(r"[\\/](site|dist)-packages[\\/]")  # a cluster may have several on its path


def is_users(thing: Any) -> bool:
    """Whether a function, class or module is not Python's, srmgp's or an installed package's."""
    if isinstance(thing, FunctionType):
        file: Any = thing.__code__.co_filename
    elif (module := inspect.getmodule(thing)) is None or module.__name__ == "__main__":
        return True
    else:  # a folder without an __init__.py has only a path
        file = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), None)
    is_installed = file is None or file.startswith(_PYTHONS_AND_OURS) or _PACKAGES.search(file)
    return not is_installed


def fingerprint(method: object) -> str:
    seen: dict[int, tuple[object, str]] = {}  # holding each object keeps its id from being reused

    def digest(thing: object) -> str:
        if isinstance(thing, str | bytes | Number | None):
            return repr(thing)
        if id(thing) not in seen:
            seen[id(thing)] = (thing, "itself")  # which ends a recursion
            parts = repr([digest(part) for part in _parts(thing)])
            seen[id(thing)] = (thing, hashlib.sha256(parts.encode()).hexdigest())
        return seen[id(thing)][1]

    return digest(method)


def _parts(thing: Any) -> list[Any]:
    """What an object is made of."""
    match thing:
        case FunctionType() | type() | ModuleType() if not is_users(thing):
            return [thing.__name__, getattr(thing, "__wrapped__", None)]
        case FunctionType():
            named = sorted(set(_globals_read(thing.__code__)) & thing.__globals__.keys())
            values = {name: thing.__globals__[name] for name in named}
            cells = [cell.cell_contents for cell in thing.__closure__ or () if cell != CellType()]
            return [
                _source(thing.__code__),
                thing.__defaults__,
                thing.__kwdefaults__,
                values,
                cells,
            ]
        case type() | ModuleType():
            own = [n for n in vars(thing) if n in ("__init__", "__call__") or n[:2] != "__"]
            return [getattr(thing, "__bases__", ()), {name: vars(thing)[name] for name in own}]
        case CodeType():
            return [thing.co_code, thing.co_consts, thing.co_names]
        case Mapping():
            return list(thing.items())
        case list() | tuple():
            return [type(thing), *thing]
        case set() | frozenset():
            return sorted(thing, key=repr)
        case _ if hasattr(type(thing), "get_params"):
            version = [thing.VERSION] if hasattr(type(thing), "VERSION") else []
            return [type(thing), _changed_parameters(thing), *version]
        case _ if hasattr(thing, "__wrapped__") and not isinstance(thing, partial):
            # Cached, compiled or a class method. Its own state may differ by session.
            return [thing.__wrapped__, vars(thing) if is_users(type(thing)) else None]
    with suppress(Exception):  # whatever an object raises when it cannot be pickled
        return [thing.__reduce_ex__(4)]
    return [type(thing)]


def _source(code: CodeType) -> str | CodeType:
    """A function's text in one layout; or its bytecode, if it has no lines of its own."""
    with suppress(OSError, SyntaxError, IndexError):
        definition = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
        if isinstance(definition, ast.FunctionDef) and definition.name == code.co_name:
            if ast.get_docstring(definition):
                del definition.body[0]
            return ast.unparse(definition)
    return code


def _globals_read(code: CodeType) -> Iterator[str]:
    """By a function, and by the functions and comprehensions inside it."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    """Those that are not at their defaults, so that a new version's new ones change no key."""
    defaults = {
        p.name: repr(p.default) for p in inspect.signature(type(estimator)).parameters.values()
    }
    given = estimator.get_params(deep=False)
    return {name: given[name] for name in sorted(given) if repr(given[name]) != defaults.get(name)}
