"""The operations of graph networks for PyTorch. Results and gradients have the same bits in every run.

Each function takes a Matrix, or a sparse tensor, which is converted and analysed again in every call. Leading
dimensions are batches over the one pattern, and broadcast as in torch.matmul. Half precision is summed in float32.
"""

from typing import Any, Literal

import torch

from gossamer import _autograd, _edges, _torch_modules  # noqa: F401 (it installs its hooks)
from gossamer import _torch_operands as _operands
from gossamer._array_libraries import load
from gossamer._attention import ATTENTION
from gossamer._graph_operators import AGGREGATE, EXTREMES, SDDMM, SOFTMAX
from gossamer._matrix import Matrix
from gossamer._storage import View
from gossamer._tracking import uncompiled

__all__ = ["attention", "from_edge_index", "sddmm", "softmax", "spmm"]


@uncompiled
def from_edge_index(edge_index: torch.Tensor, shape: tuple[int, int]) -> Matrix:
    """A float32 CSR matrix with a one for each edge, in the row of its target and the column of its source.

    `edge_index` has the sources in row 0 and the targets in row 1, as in PyTorch Geometric, and `shape` is (targets,
    sources). Repeated edges stay apart. The other functions have its values in the order of the edges.
    """
    _operands.require_dense(edge_index=edge_index)
    if edge_index.ndim != 2 or len(edge_index) != 2:
        raise ValueError(f"edge_index must have shape (2, edges), not {tuple(edge_index.shape)}")
    if type(edge_index) is not torch.Tensor:  # PyTorch Geometric's EdgeIndex has no memory of its own.
        edge_index = torch.empty(edge_index.shape, dtype=edge_index.dtype, device=edge_index.device).copy_(edge_index)
    return Matrix._of(View(_edges.build(shape, edge_index)), load("torch"))


def spmm(
    a: Matrix | torch.Tensor,
    x: torch.Tensor,
    values: torch.Tensor | None = None,
    reduce: Literal["sum", "mean", "max", "min", "amax", "amin"] = "sum",
    *,
    order: Literal["source", "stored"] = "source",
) -> torch.Tensor:
    """``a @ x`` for an `x` of shape (..., columns, width) or (columns,), differentiable in `x` and in `values`.

    `reduce` says how the products along a row are combined. A row without entries gives 0. The gradient of a max or a
    min goes to the first entry that attains it.

    `values`, of shape (..., entries), stands in for the matrix's own, in the order of the entries or edges that it was
    made from. A matrix that had to sort or merge its coordinates no longer knows that order, and refuses. With
    ``order="stored"`` they are in the order that the matrix stores, which is that of ``a.to_scipy().data``.

    A sparse tensor `a` gets its gradient too.
    """
    _operands.require_dense(x=x)
    _operands.check_order(order)
    if reduce not in ("sum", "mean", "max", "min", "amax", "amin"):
        raise ValueError(f"reduce must be 'sum', 'mean', 'max' or 'min', not {reduce!r}")
    if isinstance(a, torch.Tensor) and _operands.is_sparse_tensor(a):
        a, own_values = _operands.split(a, values is None)
        if own_values is not None:
            values, order = own_values, "stored"
    view = _operands.view_of(a)
    result: torch.Tensor
    if values is None and reduce == "sum" and x.ndim <= 2:
        result = _autograd.multiply(view, x)
    elif values is None and reduce == "sum" and view.storage.block is not None:
        columns = x.movedim(-2, 0)
        result = _autograd.multiply(view, columns.flatten(1)).unflatten(1, columns.shape[1:]).movedim(0, -2)
    else:
        graph = _operands.graph_of(view, "stored" if values is None else order)
        result = _aggregate(graph, _own_values(view) if values is None else values, x, reduce.removeprefix("a"))
    return result


def _own_values(a: View) -> Any:
    values = a.storage.tensors.values
    values = values.conj() if a.conjugated else values
    # The backward pass must see them as they are now.
    return values if a.storage.constant else values.clone()


def _aggregate(graph: tuple[Any, ...], values: torch.Tensor, x: torch.Tensor, how: str) -> Any:
    _operands.require_dense(values=values)
    _operands.check_values(graph, values)
    _operands.check_rows(graph, x, "x", -1 if x.ndim == 1 else -2, "columns")
    if x.ndim == 1:
        return _aggregate(graph, values, x[:, None], how).squeeze(-1)
    factors = _operands.as_factors(values, x)
    if how in ("max", "min"):
        if values.is_complex() or x.is_complex():
            raise TypeError(f"complex numbers have no {how}")
        return _operands.over_batches(lambda *pair: EXTREMES(*pair, *graph, how)[0], factors, (1, 2))

    def product(left: torch.Tensor, right: torch.Tensor) -> Any:
        return AGGREGATE(left, right, None, *graph, how, False, False)

    return _operands.over_batches(lambda *pair: _operands.by_real_parts(product, *pair), factors, (1, 2))


def sddmm(
    a: Matrix | torch.Tensor, u: torch.Tensor, v: torch.Tensor, *, order: Literal["source", "stored"] = "source"
) -> torch.Tensor:
    """The values of ``u @ v.T`` at the entries of `a`, whose own values are not used.

    `u` is (..., rows, width) and `v` is (..., columns, width). The result is (..., entries), in the order in which
    spmm() takes its `values`.
    """
    _operands.require_dense(u=u, v=v)
    graph = _operands.graph_of(_operands.view_of(a), order)
    _operands.check_rows(graph, u, "u", -2, "rows")
    _operands.check_rows(graph, v, "v", -2, "columns")
    _operands.check_widths(u, v, "u and v")

    def product(left: torch.Tensor, right: torch.Tensor) -> Any:
        return SDDMM(left, right, None, *graph, "sum", False)

    factors = _operands.with_one_precision(_autograd.autocast(u), _autograd.autocast(v))
    result: torch.Tensor = _operands.over_batches(
        lambda *pair: _operands.by_real_parts(product, *pair), factors, (2, 2)
    )
    return result


def softmax(
    a: Matrix | torch.Tensor, values: torch.Tensor, *, order: Literal["source", "stored"] = "source"
) -> torch.Tensor:
    """The softmax of `values` over the entries of each row of `a`, whose own values are not used.

    `values` and the result are (..., entries), in the order in which spmm() takes its `values`. Under autocast the
    result is float32.
    """
    _operands.require_dense(values=values)
    graph = _operands.graph_of(_operands.view_of(a), order)
    _operands.check_values(graph, values)
    if not values.is_floating_point():
        raise TypeError(f"a softmax takes real floating-point values, not {values.dtype}")
    values = values.float() if _autograd.is_autocast(values) else values
    result: torch.Tensor = _operands.over_batches(lambda flat: SOFTMAX(flat, *graph), (values,), (1,))
    return result


def attention(
    a: Matrix | torch.Tensor, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, *, scale: float | None = None
) -> torch.Tensor:
    """Scaled dot-product attention in which row i attends only to the columns of its entries in `a`.

    `q` is (..., rows, heads, width), and `k` and `v` are (..., columns, heads, width). `v` may have another width,
    which is the result's. For one head, all three may be (nodes, width). `scale` is by default 1 / sqrt(q's width).

    The values of `a` are not used, and a row without entries gives 0. Neither pass stores anything for each entry.
    """
    _operands.require_dense(q=q, k=k, v=v)
    result: torch.Tensor
    if q.ndim == k.ndim == v.ndim == 2:
        result = attention(a, q[:, None], k[:, None], v[:, None], scale=scale).squeeze(1)
        return result
    graph = _operands.graph_of(_operands.view_of(a), "stored")
    for x, name, side in ((q, "q", "rows"), (k, "k", "columns"), (v, "v", "columns")):
        _operands.check_rows(graph, x, name, -3, side)
    _operands.check_widths(q, k, "q and k")
    if isinstance(scale, torch.Tensor):
        raise TypeError("scale must be a number; to learn a scale, multiply q by it and pass scale=1")
    operands = [_autograd.autocast(x) for x in (q, k, v)]
    dtype = _operands.common_dtype(*operands)
    if dtype.is_complex:
        raise TypeError(f"attention takes real tensors, not {dtype}")
    operands = [x if x.dtype == dtype else x.to(dtype) for x in operands]
    scale = float(max(q.shape[-1], 1) ** -0.5 if scale is None else scale)
    if q.ndim == k.ndim == v.ndim == 3 and (torch.jit.is_tracing() or q.shape[1] == k.shape[1] == v.shape[1]):
        result = ATTENTION(*operands, *graph, scale)
        return result
    _operands.check_heads(q, k, v)
    # A batch is more heads.
    *batch, _, heads = torch.broadcast_shapes(*((*x.shape[:-3], 1, x.shape[-2]) for x in operands))
    flat = [x.expand(*batch, -1, heads, -1).movedim(-3, 0).flatten(1, -2) for x in operands]
    result = ATTENTION(*flat, *graph, scale).unflatten(1, (*batch, heads)).movedim(0, -3)
    return result
