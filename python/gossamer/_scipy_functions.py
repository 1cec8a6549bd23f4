"""SciPy's own functions of scipy.sparse.linalg and csgraph, made to take and give Gossamer's matrices."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

from gossamer._matrix import Matrix
from gossamer._spmatrix import like_operands, spmatrix
from gossamer._vector import Vector


def _for_scipy(x: Any, function: str) -> Any:
    if not isinstance(x, (Matrix, Vector, spmatrix)):
        return x
    if x.device != "cpu":
        raise ValueError(
            f"{function} is SciPy's and runs on the CPU, but a matrix is on {x.device}; pass its to('cpu')"
        )
    from gossamer._scipy_arrays import adopt

    copy = x.to_scipy()
    return adopt(copy) if copy.ndim == 2 and copy.format in ("csr", "csc") else copy


def _from_scipy(result: Any, operands: list[Any]) -> Any:
    if type(result) is tuple:
        return tuple(_from_scipy(each, operands) for each in result)
    if importlib.import_module("scipy.sparse").issparse(result) and result.ndim == 2:
        return like_operands(Matrix(result), operands)
    return result


def _taking_matrices(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        convert = functools.partial(_for_scipy, function=function.__name__)
        result = function(*map(convert, arguments), **{name: convert(x) for name, x in options.items()})
        return _from_scipy(result, [*arguments, *options.values()])

    return call


def look_up(module: str, name: str) -> Any:
    """For the __getattr__ of ``gossamer.<module>``."""
    missing = f"module 'gossamer.{module}' has no attribute {name!r}"
    if name.startswith("_"):
        raise AttributeError(missing)
    try:
        scipys = importlib.import_module(f"scipy.sparse.{module}")
    except ImportError:
        raise AttributeError(f"{missing}, and SciPy, which may have it, is not installed") from None
    if name not in scipys.__all__:
        raise AttributeError(missing)
    found = getattr(scipys, name)
    return _taking_matrices(found) if inspect.isroutine(found) else found
