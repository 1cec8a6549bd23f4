"""The operators behind gossamer.torch: aggregation, SDDMM and softmax over a pattern.

A dense operand is (rows, width) and values are (entries,), either perhaps after one dimension of a batch. The
derivatives of each operator are others of these, so they can be differentiated to any order.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gossamer import _core
from gossamer._patterns import Patterns, capsule
from gossamer._torch_kernels import HALF_TYPES
from gossamer._torch_operator import Form, Operator

# `shape` is that of the stored arrays. With `edges`, entry k has its value at edges[k].
GRAPH = "Tensor offsets, Tensor indices, Tensor? edges, SymInt[] shape, bool transposed"
_GRAPH_ARGUMENTS = 5


def sum_dtype(x: Tensor) -> Any:
    return torch.float32 if x.dtype in HALF_TYPES else x.dtype


def rows_of(graph: Sequence[Any], adjoint: bool = False) -> Any:
    shape, transposed = graph[3:_GRAPH_ARGUMENTS]
    return shape[1] if transposed != adjoint else shape[0]


def add_present(*terms: Tensor | None) -> Any:
    first, *others = (term for term in terms if term is not None)
    return sum(others, first)


class _Batched(Operator):
    """An operator whose operands may each have a leading batch. `dimensions` counts those without it."""

    dimensions: tuple[int, ...]

    def batch_of(self, *operands: Tensor | None) -> tuple[Any, ...]:
        for x, count in zip(operands, self.dimensions, strict=True):
            if x is not None and x.ndim > count:
                return (x.shape[0],)
        return ()

    def batched(self, size: int, dimensions: Sequence[Any], operands: Sequence[Any], rest: Sequence[Any]) -> Any:
        # vmap's batch goes in front of the operator's own, and the two become one.
        moved = [
            None if x is None else x[None] if at is None else x.movedim(at, 0)
            for x, at in zip(operands, dimensions, strict=True)
        ]
        parts = list(zip(operands, moved, dimensions, self.dimensions, strict=True))
        own = next(((x.shape[1],) for _, x, _, count in parts if x is not None and x.ndim > count + 1), ())

        def merged(original: Any, x: Any, at: int | None, count: int) -> Any:
            if x is None or (at is None and original.ndim == count):
                return original
            x = x[:, None] if own and x.ndim == count + 1 else x
            return x.expand(size, *own, *x.shape[-count:]).flatten(0, len(own))

        result = self(*(merged(*part) for part in parts), *rest)
        if isinstance(result, tuple):
            return tuple(y.unflatten(0, (size, *own)) for y in result), 0
        return result.unflatten(0, (size, *own)), 0


class _Bilinear(_Batched):
    """Linear in each of two factors, given the positions that a max or a min chose.

    With `wide`, a half result comes as float32, for a caller that will add it up or that wants it so.
    """

    operands = 3

    def saved(self, operands: Sequence[Any], result: Any) -> Sequence[Any]:
        # Each factor is needed only for the other's gradient.
        left, right, chosen = operands
        return left if right.requires_grad else None, right if left.requires_grad else None, chosen

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        left, right, chosen = operands
        pairs = (tangents[0], right), (left, tangents[1])
        return add_present(*(self(p, q, chosen, *rest) for p, q in pairs if p is not None and q is not None))


def _is_wide(wanted: Form, dimensions: int, gradient: Tensor, has_batch: bool) -> bool:
    """Whether a gradient has still to be summed over a batch, or belongs to float32 values."""
    return wanted.dtype != gradient.dtype or (has_batch and wanted.ndim == dimensions)


def _aggregate_gradients(
    saved: Sequence[Any], graph: Sequence[Any], how: str, adjoint: bool, gradient: Tensor, wanted: Sequence[Any]
) -> tuple[Any, Any]:
    values, x, chosen = saved
    gradient = gradient.to(wanted[1].dtype if x is None else x.dtype)
    of_values = of_x = None
    if wanted[0]:
        u, v = (x, gradient) if adjoint else (gradient, x)
        of_values = SDDMM(u, v, chosen, *graph, how, _is_wide(wanted[0], 1, gradient, gradient.ndim == 3))
    if wanted[1]:
        wide = _is_wide(wanted[1], 2, gradient, gradient.ndim == 3)
        of_x = AGGREGATE(values, gradient, chosen, *graph, how, not adjoint, wide)
    return of_values, of_x


class _Aggregate(_Bilinear):
    """With `adjoint`, the transpose of the linear map from x to the result."""

    schema = f"spmm(Tensor values, Tensor x, Tensor? chosen, {GRAPH}, str reduce, bool adjoint, bool wide) -> Tensor"
    dimensions = 1, 2, 2

    def fake(self, *arguments: Any) -> Any:
        values, x, chosen, *graph, _, adjoint, wide = arguments
        shape = *self.batch_of(values, x, chosen), rows_of(graph, adjoint), x.shape[-1]
        return x.new_empty(shape, dtype=sum_dtype(x) if wide else x.dtype)

    def compute(self, *arguments: Any) -> Any:
        values, x, chosen, *graph, how, adjoint, _ = arguments
        a, y = Patterns(*graph), self.fake(*arguments)
        pattern = a.get(adjoint, x.nbytes, tiled=x.dtype in HALF_TYPES and chosen is None)
        pair = (a.get(), pattern) if adjoint else (pattern, None)
        _core.aggregate(a.queue, *pair, how, *map(capsule, (chosen, values, x, y)))
        return y

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        *graph, how, adjoint, _ = rest
        return *_aggregate_gradients(saved, graph, how, adjoint, gradient, wanted), None


class _Extremes(_Batched):
    """A max or a min, and the positions of the values that it chose."""

    schema = f"spmm_extremes(Tensor values, Tensor x, {GRAPH}, str reduce) -> (Tensor, Tensor)"
    operands = 2
    dimensions = 1, 2

    def fake(self, *arguments: Any) -> Any:
        values, x, *graph, _ = arguments
        shape = *self.batch_of(values, x), rows_of(graph), x.shape[-1]
        return x.new_empty(shape), x.new_empty(shape, dtype=torch.int32)

    def compute(self, *arguments: Any) -> Any:
        values, x, *graph, how = arguments
        a, results = Patterns(*graph), self.fake(*arguments)
        _core.find_extremes(a.queue, a.get(False, x.nbytes), how, *map(capsule, (values, x, *results)))
        return results

    def saved(self, operands: Sequence[Any], result: Any) -> Sequence[Any]:
        return AGGREGATE.saved((*operands, result[1]), None)

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        return _aggregate_gradients(saved, rest[:-1], rest[-1], False, gradient, wanted)

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        return AGGREGATE.tangent(operands, (*rest, False, False), tangents)


class _Sddmm(_Bilinear):
    """With a `reduce` other than "sum", the gradient of that aggregation's values."""

    schema = f"sddmm(Tensor u, Tensor v, Tensor? chosen, {GRAPH}, str reduce, bool wide) -> Tensor"
    dimensions = 2, 2, 2

    def fake(self, *arguments: Any) -> Any:
        u, v, chosen, _, indices, *_, wide = arguments
        return u.new_empty((*self.batch_of(u, v, chosen), *indices.shape), dtype=sum_dtype(u) if wide else u.dtype)

    def compute(self, *arguments: Any) -> Any:
        u, v, chosen, *graph, how, _ = arguments
        a, values = Patterns(*graph), self.fake(*arguments)
        _core.sddmm(a.queue, a.get(False, v.nbytes), how, *map(capsule, (chosen, u, v, values)))
        return values

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        (u, v, chosen), (*graph, how, _) = saved, rest

        def product(form: Form | None, x: Tensor, adjoint: bool) -> Any:
            return form and AGGREGATE(
                gradient, x, chosen, *graph, how, adjoint, _is_wide(form, 2, x, gradient.ndim == 2)
            )

        return product(wanted[0], v, False), product(wanted[1], u, True), None


class _Softmax(_Batched):
    schema = f"softmax(Tensor values, {GRAPH}) -> Tensor"
    operands = 1
    dimensions = (1,)

    def fake(self, *arguments: Any) -> Any:
        return arguments[0].new_empty(arguments[0].shape)

    def compute(self, *arguments: Any) -> Any:
        values, *graph = arguments
        a, result = Patterns(*graph), self.fake(values)
        _core.softmax(a.queue, a.get(), capsule(values), capsule(result))
        return result

    def saved(self, operands: Sequence[Any], result: Any) -> Sequence[Any]:
        return (result,)

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        return (SOFTMAX_BACKWARD(saved[0], gradient, *rest),)

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        # Its Jacobian is symmetric.
        return SOFTMAX_BACKWARD(self(operands[0], *rest), tangents[0], *rest)


class _SoftmaxBackward(_Batched):
    schema = f"softmax_backward(Tensor result, Tensor gradient, {GRAPH}) -> Tensor"
    operands = 2
    dimensions = 1, 1
    is_backward = True

    def fake(self, *arguments: Any) -> Any:
        result, gradient = arguments[:2]
        return result.new_empty((*self.batch_of(result, gradient), result.shape[-1]))

    def compute(self, *arguments: Any) -> Any:
        result, gradient, *graph = arguments
        a, of_values = Patterns(*graph), self.fake(*arguments)
        _core.softmax_backward(a.queue, a.get(), *map(capsule, (result, gradient, of_values)))
        return of_values

    def composed(self, *arguments: Any) -> Any:
        result, gradient, *graph = arguments
        weights, slopes = result.to(sum_dtype(result)), gradient.to(sum_dtype(result))
        ones = weights.new_ones((rows_of(graph, adjoint=True), 1))
        means = AGGREGATE(weights * slopes, ones, None, *graph, "sum", False, False)
        return (weights * (slopes - SDDMM(means, ones, None, *graph, "sum", False))).to(result.dtype)


AGGREGATE, EXTREMES, SDDMM = _Aggregate(), _Extremes(), _Sddmm()
SOFTMAX, SOFTMAX_BACKWARD = _Softmax(), _SoftmaxBackward()
