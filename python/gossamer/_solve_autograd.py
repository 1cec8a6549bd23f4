"""Gradients of a solve, by a solve with the adjoint. No iteration of the method is recorded."""

from typing import Any

import torch
from torch import Tensor

from gossamer import _core
from gossamer import _torch_operands as _operands
from gossamer._array_libraries import load
from gossamer._dtypes import promote
from gossamer._matrix import Matrix
from gossamer._solver import Solver
from gossamer._storage import Storage, View
from gossamer.torch import spmm


def differentiable(a: Any, values: Any, order: str) -> tuple[Solver, Tensor]:
    """A solver for the matrix with these values, or a tensor's own, and the values in its stored order."""
    _operands.check_order(order)
    if isinstance(a, Tensor):
        if a.layout is torch.strided:
            raise TypeError("gradients of A need a sparse tensor, or a Matrix and `values`, not a dense tensor")
        a, own = _operands.split(a, values is None)
        values, order = (values, order) if own is None else (own, "stored")
    view, library = Matrix(a)._view, load("torch")
    graph = _operands.graph_of(view, order)
    _operands.require_dense(values=values)
    _operands.check_values(graph, values)
    if values.ndim != 1:
        raise ValueError(f"values has shape {tuple(values.shape)}, but solve takes one matrix at a time")
    if (edges := graph[2]) is not None:
        values = values.index_select(0, edges)
    context, pattern = view.context(library), view.storage.native
    copy = context.borrow_flat(values.detach().clone(), promote(library.dtype_of(values)))
    native = _core.Sparse(pattern.shape, pattern.offsets, pattern.indices, copy)
    storage = Storage(context, native, canonical=view.storage.canonical, beside=view.storage)
    return Solver._lazy(Matrix._of(View(storage, view.transposed), library)), values


class GossamerSolve(torch.autograd.Function):
    """x for ``A x = b``, where A is the solver's matrix, whose stored values `values` equals, if it is given."""

    @staticmethod
    def forward(ctx: Any, values: Tensor | None, b: Tensor, solver: Solver, options: Any, reports: Any) -> Any:
        x = solver.solve(b, **options, report=reports is not None)
        if reports is not None:
            x, found = x
            reports.append(found)
        ctx.solver, ctx.is_b_complex = solver, b.is_complex()
        # An absolute tolerance is in the units of b, which a gradient does not share.
        ctx.options = {"rtol": options["rtol"] or None, "maxiter": options.get("maxiter")}
        ctx.save_for_backward(values, None if values is None else x)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, x = ctx.saved_tensors
        matrix = ctx.solver._matrix
        for_b = _apply(values, gradient, ctx.solver._adjoint(), ctx.options, None)
        for_values = None
        if ctx.needs_input_grad[0]:
            keeps_graph = torch.is_grad_enabled()
            with torch.enable_grad():
                stand_in = values.detach().requires_grad_()
                seen = stand_in.conj() if matrix._view.conjugated else stand_in
                product = spmm(matrix, x, seen, order="stored")
            (for_values,) = torch.autograd.grad(product, stand_in, -for_b, create_graph=keeps_graph)
        return for_values, for_b if ctx.is_b_complex or not for_b.is_complex() else for_b.real, None, None, None


_apply: Any = GossamerSolve.apply


def solve(solver: Solver, values: Tensor | None, b: Any, x0: Any, report: bool, **options: Any) -> Any:
    if not isinstance(b, Tensor):
        raise TypeError(f"for gradients, b must be a torch tensor, not {type(b).__name__}")
    options["x0"] = x0.detach() if isinstance(x0, Tensor) else x0
    reports: list[Any] | None = [] if report else None
    x = _apply(values, b, solver, options, reports)
    return (x, reports[0]) if reports else x
