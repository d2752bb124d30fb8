"""How kernels are compiled: IEEE arithmetic, no fastmath, and a cache that cannot go stale."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_LAYERS = ["gp", "risk", "bundles", "regressor"]  # each calls kernels of earlier ones only


def cache_home() -> Path:
    """The folder for compiled kernels and downloaded data."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("SRMGP_CACHE") or Path(base, "srmgp"))


@cache
def _cache_folder(layer: str) -> str | None:
    """A folder named after every source that a layer's kernels can call, if one is writable.

    numba alone watches just the file that defines a kernel, and misses a changed callee.
    """
    here = Path(__file__)
    digest = hashlib.sha256(here.read_bytes())
    for package in _LAYERS[: _LAYERS.index(layer) + 1]:
        for source in sorted((here.parent / package).glob("*.py")):
            digest.update(source.read_bytes())
    folder = cache_home() / "kernels" / f"{layer}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python or other kernels call."""
    folder = _cache_folder(function.__module__.split(".")[1])
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, folder
    # Without _nrt, a kernel called from an `inner` function counts no references, and leaks.
    options: dict[str, Any] = {"cache": bool(folder), "nogil": True, "_nrt": True}
    try:
        return numba.njit(function, error_model="numpy", **options)
    finally:
        config.CACHE_DIR = theirs


def inner(function: Callable[..., Any], inline: bool = True) -> Any:
    """Compile a function that only kernels call. It cannot allocate, so counts no references."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, forceinline=inline, error_model="numpy", **options)


def outlined(function: Callable[..., Any]) -> Any:
    """Like `inner`, for a function too large to copy into each of its callers."""
    return inner(function, inline=False)
