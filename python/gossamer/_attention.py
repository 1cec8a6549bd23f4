"""The operators of fused attention. Every operand and result is (nodes, heads, width).

Tangents and higher derivatives come from SDDMM, softmax and SpMM, which store a number for each edge and head.
"""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from gossamer import _core
from gossamer._graph_operators import AGGREGATE, GRAPH, SDDMM, SOFTMAX, SOFTMAX_BACKWARD, add_present, sum_dtype
from gossamer._patterns import Patterns, capsule
from gossamer._torch_operator import Operator


class _Unfused:
    """The three operations of attention one by one, in the sum type."""

    def __init__(self, q: Tensor, k: Tensor, rest: Sequence[Any]) -> None:
        *self._graph, self.scale = rest
        self.weights = SOFTMAX(self.dots(q, k) * self.scale, *self._graph)

    def dots(self, u: Tensor | None, v: Tensor | None) -> Any:
        if u is None or v is None:
            return None
        return SDDMM(u.transpose(0, 1), v.transpose(0, 1), None, *self._graph, "sum", True)

    def through_softmax(self, slopes: Tensor) -> Any:
        return SOFTMAX_BACKWARD(self.weights, slopes, *self._graph) * self.scale

    def product(self, values: Tensor, x: Tensor, adjoint: bool = False) -> Any:
        y = AGGREGATE(values, x.transpose(0, 1).to(sum_dtype(x)), None, *self._graph, "sum", adjoint, False)
        return y.transpose(0, 1).contiguous()


def _prepare_backward(a: Patterns, scale: float, *like: Tensor) -> Callable[..., Any]:
    """What it returns takes q, k, v and the result's gradient, shaped `like` these, on the present stream."""
    q_bytes, k_bytes, v_bytes, gradient_bytes = (x.nbytes for x in like)
    pair = a.get(False, k_bytes + v_bytes), a.get(True, q_bytes + gradient_bytes)

    def backward(q: Tensor, k: Tensor, v: Tensor, gradient: Tensor) -> Any:
        results = q.new_empty(q.shape), k.new_empty(k.shape), v.new_empty(v.shape)
        a.keep_with_graph()
        _core.attention_backward(a.queue, *pair, scale, *map(capsule, (q, k, v, gradient, *results)))
        return results

    return backward


class _OverHeads(Operator):
    def batched(self, size: int, dimensions: Sequence[Any], operands: Sequence[Any], rest: Sequence[Any]) -> Any:
        # A batch is more heads.
        moved = [
            x[:, None].expand(-1, size, -1, -1) if at is None else x.movedim(at, 1)
            for x, at in zip(operands, dimensions, strict=True)
        ]
        result, split = self(*(x.flatten(1, 2) for x in moved), *rest), moved[0].shape[1:3]
        return tuple(y.unflatten(1, split) for y in result) if self.is_backward else result.unflatten(1, split), 1


class _Attention(_OverHeads):
    schema = f"attention(Tensor q, Tensor k, Tensor v, {GRAPH}, float scale) -> Tensor"
    operands = 3

    def fake(self, *arguments: Any) -> Any:
        q, _, v = arguments[:3]
        return q.new_empty((*q.shape[:2], v.shape[2]))

    def compute(self, *arguments: Any) -> Any:
        q, k, v, *graph, scale = arguments
        return self._attend(Patterns(*graph), scale, q, k, v)

    def compute_eagerly(self, *arguments: Any) -> tuple[Any, Callable[..., Any] | None]:
        q, k, v, *graph, scale = arguments
        a = Patterns(*graph)
        result = self._attend(a, scale, q, k, v)
        return result, _prepare_backward(a, scale, q, k, v, result) if a.are_lasting() else None

    def _attend(self, a: Patterns, scale: float, q: Tensor, k: Tensor, v: Tensor) -> Any:
        result = self.fake(q, k, v)
        _core.attention(a.queue, a.get(False, k.nbytes + v.nbytes), scale, *map(capsule, (q, k, v, result)))
        return result

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        return ATTENTION_BACKWARD(*saved, gradient, *rest)

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        (q, k, v), (of_q, of_k, of_v) = operands, tangents
        unfused, by_weights = _Unfused(q, k, rest), None
        if of_q is not None or of_k is not None:
            of_scores = add_present(unfused.dots(of_q, k), unfused.dots(q, of_k))
            by_weights = unfused.product(unfused.through_softmax(of_scores), v)
        return add_present(by_weights, None if of_v is None else unfused.product(unfused.weights, of_v)).to(q.dtype)


class _AttentionBackward(_OverHeads):
    schema = (
        f"attention_backward(Tensor q, Tensor k, Tensor v, Tensor gradient, {GRAPH}, float scale) "
        "-> (Tensor, Tensor, Tensor)"
    )
    operands = 4
    is_backward = True

    def fake(self, *arguments: Any) -> Any:
        return tuple(x.new_empty(x.shape) for x in arguments[:3])

    def compute(self, *arguments: Any) -> Any:
        q, k, v, gradient, *graph, scale = arguments
        return _prepare_backward(Patterns(*graph), scale, q, k, v, gradient)(q, k, v, gradient)

    def composed(self, *arguments: Any) -> Any:
        q, k, v, gradient, *rest = arguments
        unfused = _Unfused(q, k, rest)
        slopes = unfused.through_softmax(unfused.dots(gradient, v))
        results = (
            unfused.product(slopes, k),
            unfused.product(slopes, q, True),
            unfused.product(unfused.weights, gradient, True),
        )
        return tuple(y.to(q.dtype) for y in results)


ATTENTION, ATTENTION_BACKWARD = _Attention(), _AttentionBackward()
