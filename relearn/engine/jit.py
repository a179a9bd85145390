"""The one place that tells numba how to compile and cache kernels.

numba's cache misses a change to a callee or a constant in another file, so a kernel is cached by
the state of all the `*kernels.py` in its folder, and may use no others. Callers pass C-contiguous
arrays of the types named here: any other layout would compile the kernel again.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint16]
Rows: TypeAlias = NDArray[np.uint32]  # unsigned, so that kernels index without a test of sign
Bytes: TypeAlias = NDArray[np.uint8]
Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _state_of_kernels(folder: Path) -> tuple[float, ...]:
    return tuple(file.stat().st_mtime for file in sorted(folder.glob("*kernels.py")))


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing all that numba needs only in order to compile.

    That import takes a quarter of a short command, and brings in SciPy if it is installed.
    """

    def _index_key(self, sig: object, codegen: object) -> object:
        folder = Path(self._py_func.__code__.co_filename).parent
        return super()._index_key(sig, codegen), _state_of_kernels(folder)

    def load_overload(self, sig: object, target_context: object) -> object:
        with self._guard_against_spurious_io_errors():
            try:
                return self._load_overload(sig, target_context)
            except (AttributeError, ImportError):  # another version's cache names a type now gone
                self.flush()
        return None


def kernel(function: Function, **options: object) -> Function:
    # Kernels allocate nothing. Without reference counts they run and compile much faster.
    compiled = numba.njit(
        **{"nogil": True, **options}, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
    )(function)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles for itself
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """For a kernel that only others call, in their innermost loops."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True)


def inner(function: Function) -> Function:
    """For a kernel that Python never calls. The way in from Python is slow to compile."""
    return kernel(function, no_cpython_wrapper=True)


def merged(function: Function) -> Function:
    """For a large kernel with one caller, which would compile it and all its callees again."""
    return kernel(function, inline="always", no_cpython_wrapper=True)


def kernel_holding_gil(function: Function) -> Function:
    return kernel(function, nogil=False)


@contextmanager
def on_compile(started: Callable[[], None], ended: Callable[[float], None]) -> Iterator[None]:
    """Call back around each kernel that is compiled, not loaded. `ended` gets the seconds."""
    starts: list[float] = []

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            starts.append(time.monotonic())
            started()

        def on_end(self, _: object) -> None:
            # Another thread may have been compiling already when this listener came.
            if starts:
                start = starts.pop()
                if not starts:
                    ended(time.monotonic() - start)

    with event.install_listener("numba:compile", Listener()):
        yield
