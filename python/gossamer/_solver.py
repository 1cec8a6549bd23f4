"""solve(), which chooses its own method, and the Solver that keeps its set-up."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any, Literal

import numpy as np

from gossamer import _core
from gossamer._array_libraries import Dense, as_dense
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import Dtype, result_dtype
from gossamer._krylov import count_of
from gossamer._linear_system import as_guess, is_partitioned, start_vector, with_kinds_of
from gossamer._matrix import Matrix
from gossamer._protocols import as_operand
from gossamer._tracking import uncompiled


@dataclasses.dataclass(frozen=True)
class SolveReport:
    """What a solve did for one right-hand side. Printing it tells of the matrix and of each attempt."""

    __module__ = "gossamer.linalg"

    #: The method that met the tolerance, such as "cg with amg", or None if none did or none was needed.
    method: str | None
    #: "converged", or the kind of failure, such as "stagnation" or "no_solution".
    stop: str
    #: Of all the attempts together.
    iterations: int
    #: ``norm(b - A @ x) / norm(b)``, computed afresh.
    residual: float
    #: For each attempt, its method and the relative residuals at its start and after each iteration.
    history: list[tuple[str, list[float]]] = dataclasses.field(repr=False)
    text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self.text


class ConvergenceError(np.linalg.LinAlgError):
    """No method has met the tolerance. `x` is the best approximation, and `report` says what was tried."""

    __module__ = "gossamer.linalg"

    x: Dense
    report: SolveReport


def _report_of(native: _core.SolveReport) -> SolveReport:
    runs = [(each.method, each.convergence) for each in native.attempts]
    history = [(method, [norm / run.b_norm for norm in run.history]) for method, run in runs]
    residual = native.residual / (native.b_norm or 1.0)
    return SolveReport(native.method or None, native.stop, native.iterations, residual, history, native.text().rstrip())


def _requires_grad(*operands: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in operands)


class Solver:
    """Keeps the set-up of solve() for many right-hand sides. No result depends on earlier calls.

    `A` is a square Matrix, or anything that makes one. Later changes to its values are not seen.
    """

    __module__ = "gossamer.linalg"

    @uncompiled
    def __init__(self, A: Any) -> None:
        self._take(A)
        self._native(self._matrix._context(), result_dtype(self._matrix.dtype))

    @classmethod
    def _lazy(cls, a: Any) -> Solver:
        """It is set up once the right-hand side's dtype is known."""
        solver = object.__new__(cls)
        solver._take(a)
        return solver

    def _take(self, a: Any) -> None:
        if is_partitioned(a) or (hasattr(a, "matvec") and not hasattr(a, "nnz")):
            raise TypeError(
                f"solve needs the entries of a matrix on one device, not a {type(a).__name__}; "
                "cg and bicgstab take operators and partitioned matrices"
            )
        self._matrix = Matrix(a)
        if self.shape[0] != self.shape[1]:
            raise ValueError(f"A has shape {self.shape}, but must be square; lsqr takes any shape")
        self._natives: dict[Dtype, _core.Solver] = {}
        self._of_adjoint: Solver | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape

    def _native(self, context: DeviceContext, dtype: Dtype) -> _core.Solver:
        if dtype not in self._natives:
            view = self._matrix._view
            self._natives[dtype] = _core.Solver(context.queue, view.operand(context, dtype, view.entry_index_dtype))
        return self._natives[dtype]

    def _adjoint(self) -> Solver:
        self._of_adjoint = self._of_adjoint or Solver._lazy(self._matrix.H)
        return self._of_adjoint

    @uncompiled
    def solve(
        self,
        b: Dense,
        x0: Dense = None,
        *,
        rtol: float | None = None,
        atol: float = 0.0,
        maxiter: int | None = None,
        method: str | None = None,
        report: bool = False,
    ) -> Any:
        """As gossamer.linalg.solve()."""
        if _requires_grad(b, x0):
            from gossamer import _solve_autograd

            return _solve_autograd.solve(
                self, None, b, x0, report, rtol=rtol, atol=atol, maxiter=maxiter, method=method
            )
        library, b = as_dense(as_operand(b), "b")
        view, rows = self._matrix._view, self.shape[0]
        require_same_device({"A": view.storage.device, "b": library.device_of(b)})
        if b.ndim not in (1, 2) or b.shape[0] != rows:
            raise ValueError(f"b has shape {tuple(b.shape)}, but must be a vector or a matrix of {rows} rows")
        dtype = result_dtype(self._matrix.dtype, library.dtype_of(b))
        if x0 is not None:
            x0 = as_guess(x0, library, b)
            if tuple(x0.shape) != tuple(b.shape):
                raise ValueError(f"b has shape {tuple(b.shape)}, but x0 has shape {tuple(x0.shape)}")
            dtype = with_kinds_of(dtype, library.dtype_of(x0))
        context = view.context(library)
        native = self._native(context, dtype)
        limit = None if maxiter is None else count_of(maxiter, "maxiter", 0)
        options = x0 is not None, None if rtol is None else float(rtol), float(atol), limit, bool(report)
        if not isinstance(method, str | None):
            raise TypeError(f"method must be a name such as 'cg with amg', not {type(method).__name__}")

        def solve_column(column: Dense, guess: Dense, place: str) -> tuple[Dense, SolveReport | None]:
            nonlocal method
            x = start_vector(context, rows, dtype, guess)
            given, solution = context.borrow_flat(column, dtype), library.borrow(x, True)
            run = native.solve(context.queue, given, solution, *options, method or "")
            method = run.method or method
            if run.failure:
                error = ConvergenceError(place + run.failure)
                error.x, error.report = x, _report_of(run)
                raise error
            return x, _report_of(run) if report else None

        if b.ndim == 1:
            x, found = solve_column(b, x0, "")
            return (x, found) if report else x
        x, reports = library.empty(tuple(b.shape), dtype, context.device, context.queue), []
        columns = []
        for k in range(b.shape[1]):
            column, found = solve_column(b[:, k], None if x0 is None else x0[:, k], f"for column {k} of b, ")
            reports.append(found)
            if library.mutable:
                x[:, k] = column
            else:
                columns.append(column)
        if columns:
            x = library.module.stack(columns, axis=1)
        return (x, reports) if report else x

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._matrix,)

    def __repr__(self) -> str:
        return f"<gossamer.linalg.Solver {self._matrix._summary()}>"


@uncompiled
def solve(
    A: Any,
    b: Dense,
    x0: Dense = None,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    method: str | None = None,
    report: bool = False,
    values: Any = None,
    order: Literal["source", "stored"] = "source",
) -> Any:
    """The x of ``A @ x == b``, by a method that suits the matrix, or by a sturdier one if that fails.

    `A` is a square Matrix or anything that makes one, and `b` is a vector or a matrix of right-hand sides. It returns
    only if ``norm(b - A @ x) <= max(rtol * norm(b), atol)``, computed afresh. Otherwise it raises ConvergenceError,
    a numpy.linalg.LinAlgError that names the cause. `rtol` is by default 1e-8, or 1e-5 in single precision. `maxiter`
    limits the iterations of all the methods together.

    `method` is the one to try first, as a report names it. Each column of `b` starts with the one that solved the last.

    With ``report=True`` it returns x and a SolveReport, or a list of them if `b` is a matrix.

    In torch, x carries gradients for `b`, for a sparse tensor `A`, and for `values`. That tensor stands in for the
    values of a Matrix; it and `order` are as in gossamer.torch.spmm().
    """
    options: dict[str, Any] = {"rtol": rtol, "atol": atol, "maxiter": maxiter, "method": method}
    if values is not None or _requires_grad(A):
        from gossamer import _solve_autograd

        solver, entries = _solve_autograd.differentiable(A, values, order)
        return _solve_autograd.solve(solver, entries, b, x0, report, **options)
    return Solver._lazy(A).solve(b, x0, report=report, **options)
