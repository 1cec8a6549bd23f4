"""The parts of an expression that each block of rows can compute alone, and the tasks that compute them."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

import gossamer
from gossamer import _core, _integers
from gossamer._cellwise import Operands
from gossamer._dtypes import FLOAT64, Dtype
from gossamer._storage import View
from gossamer._syntax import parse
from gossamer.dask._blocks import move
from gossamer.dask._graph import add_integers
from gossamer.dask._partitions import (
    Operand,
    Partition,
)


@dataclasses.dataclass(frozen=True, eq=False)
class Term:
    """Text that gives any block of a result's rows from the same rows of the `split` operands and all of the others."""

    text: str
    shape: tuple[int, int] = (1, 1)
    split: dict[str, Operand] = dataclasses.field(default_factory=dict)
    broadcast: dict[str, Operand] = dataclasses.field(default_factory=dict)
    scalar: bool = False
    transposed: bool = False  # if so, the term stands for the transpose of all this
    patterned: bool = False  # whether it has absent cells, those of its sparse operands
    fill: float | None = None  # its value at those cells, or a constant's value

    @property
    def outer_shape(self) -> tuple[int, int]:
        return (self.shape[1], self.shape[0]) if self.transposed else self.shape

    @property
    def sparse(self) -> bool:
        return self.patterned and self.fill == 0

    @property
    def partitioned(self) -> bool:
        return self.patterned and any(isinstance(value, Partition) for value in self.split.values())

    @property
    def T(self) -> "Term":
        return self if self.scalar else dataclasses.replace(self, transposed=not self.transposed)


class Types(NamedTuple):
    dtype: Dtype  # to compute in
    integers: tuple[str, ...] = ()  # the operands that hold them, in whatever type
    whole: bool = False  # whether the result has only whole numbers
    exact: bool = False  # whether it does, and every operand is of integers


def spell(operation: str, texts: list[str]) -> str:
    if operation[0].isalpha():
        text = f"{operation}({', '.join(texts)})"
    else:
        text = f"{operation}({texts[0]})" if len(texts) == 1 else f"({texts[0]}) {operation} ({texts[1]})"
    # The parser drops the needless brackets, which would soon pass its limit on nesting.
    return _core.Expression(text).text


def number_term(value: int) -> Term:
    return Term(str(value), scalar=True, fill=value)


def join(operation: str, terms: list[Term], shape: tuple[int, int], **facts: Any) -> Term:
    split = {name: value for term in terms for name, value in term.split.items()}
    broadcast = {name: value for term in terms for name, value in term.broadcast.items()}
    return Term(spell(operation, [term.text for term in terms]), shape, split, broadcast, **facts)


def evaluate_block(text: str, names: list[str], types: Types, device: str, sparse: bool | None, *values: Any) -> Any:
    """Dense results are on the CPU. With `sparse`, the result has the form that the graph promised, and this dtype."""
    placed = [move(value, device) for value in values]
    views = [value._view if isinstance(value, gossamer.Matrix) else value for value in placed]
    operands = Operands(dict(zip(names, views, strict=True)), None, types.integers)
    operands.dtype = dtype = types.dtype
    result = operands.run(parse(text))[0]
    if isinstance(result, float):
        return dtype.type(result) if sparse is False else result
    if isinstance(result, View):
        result = gossamer.Matrix._of(result, None)
        result = result if sparse else result.to("cpu").toarray()
    else:
        result = gossamer.Matrix(result) if sparse else move(result, "cpu")
    if sparse is not None and result.dtype != dtype:
        raise _integers.inexact(f"`{text}`", dtype)
    return result


def combine(statistic: str, integer: bool, *parts: Any) -> Any:
    """In double, as one process does."""
    total = np.asarray(parts[0], FLOAT64)
    if integer and statistic == "sum":
        return add_integers(total, *parts[1:])
    for part in parts[1:]:
        total = gossamer.evaluate("x + y" if statistic == "sum" else f"{statistic}(x, y)", x=total, y=part)
    return total


def finish_aggregate(total: Any, count: int, dtype: Dtype) -> Any:
    with np.errstate(all="ignore"):
        return (np.asarray(total, FLOAT64) / float(count)).astype(dtype)
