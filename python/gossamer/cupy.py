"""The names of ``gossamer``, for programs that were written for ``cupyx.scipy.sparse``.

As in CuPy, a new matrix is on the current GPU, whatever it is made from, and its arrays are CuPy's.
"""

import functools
from collections.abc import Callable
from typing import Any

import gossamer
from gossamer._array_libraries import load
from gossamer._spmatrix import spmatrix

_CUPY = load("cupy")


def _on_gpu(a: spmatrix) -> spmatrix:
    matrix = a._matrix.to("cuda") if a.device == "cpu" else a._matrix
    matrix._library = _CUPY
    return spmatrix._of(matrix)


class _OnGpu(type):
    """Such a class stands for the one of its name in ``gossamer``."""

    def __call__(cls, *arguments: Any, **options: Any) -> spmatrix:
        return _on_gpu(getattr(gossamer, cls.__name__)(*arguments, **options))

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, getattr(gossamer, cls.__name__))


def _making_on_gpu(function: Callable[..., spmatrix], **defaults: Any) -> Callable[..., spmatrix]:
    @functools.wraps(function)
    def make(*arguments: Any, **options: Any) -> spmatrix:
        return _on_gpu(function(*arguments, **defaults | options))

    return make


csr_matrix, csc_matrix, coo_matrix, dia_matrix = (
    _OnGpu(f"{form}_matrix", (), {}) for form in ("csr", "csc", "coo", "dia")
)
diags, eye, identity, rand, random = (
    _making_on_gpu(getattr(gossamer, name), device="cuda") for name in ("diags", "eye", "identity", "rand", "random")
)
spdiags = _making_on_gpu(gossamer.spdiags)


def __getattr__(name: str) -> Any:
    if name not in gossamer.__all__:
        raise AttributeError(f"module 'gossamer.cupy' has no attribute {name!r}")
    return getattr(gossamer, name)
