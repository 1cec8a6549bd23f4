"""The Krylov methods, with SciPy's arguments and results."""

import operator
from collections.abc import Callable
from typing import Any, Literal

from gossamer import _core
from gossamer._array_libraries import Dense
from gossamer._linear_system import LinearSystem, is_partitioned
from gossamer._tracking import uncompiled

Callback = Callable[[Any], object]

_MOST_ITERATIONS = 2**62
_BICGSTAB_BREAKDOWN = -10


def count_of(value: Any, name: str, default: int, least: int = 0) -> int:
    """Takes a whole float too, such as 1e4."""
    if value is None:
        return default
    count = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    if count < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return min(count, _MOST_ITERATIONS)


def info_of(method: str, stop: str, iterations: int) -> int:
    if stop == "converged":
        return 0
    return _BICGSTAB_BREAKDOWN if method == "bicgstab" and stop == "breakdown" else max(iterations, 1)


def _iterate(
    method: str, system: LinearSystem, rtol: float, atol: float, max_iterations: int, **options: Any
) -> _core.Convergence:
    operands = system.a, system.b, system.solution, system.m, system.has_guess
    return _core.iterate(system.context.queue, method, *operands, float(rtol), float(atol), max_iterations, **options)


def _with_x(callback: Callback | None, system: LinearSystem) -> Callable[[int, float], object] | None:
    if callback is None:
        return None
    # An immutable array may remember its values on the host, so it gets a copy of each iterate.
    library = system.context.library
    return lambda iterations, residual: callback(system.x if library.mutable else library.copy(system.x))


def _solve_square(
    method: str, a: Any, b: Dense, x0: Dense, rtol: float, atol: float, maxiter: Any, m: Any, callback: Callback | None
) -> tuple[Dense, int]:
    if is_partitioned(a):
        from gossamer.dask._solvers import iterate

        x, stop, iterations = iterate(
            method, a, b, x0, rtol, atol, count_of(maxiter, "maxiter", 10 * a.shape[0]), m, callback
        )
        return x, info_of(method, stop, iterations)
    system = LinearSystem(a, b, x0, m)
    max_iterations = count_of(maxiter, "maxiter", max(10 * system.rows, 1000))
    run = _iterate(method, system, rtol, atol, max_iterations, on_iteration=_with_x(callback, system))
    return system.x, info_of(method, run.stop, run.iterations)


@uncompiled
def cg(
    A: Any,
    b: Dense,
    x0: Dense = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Dense, int]:
    """Conjugate gradients, for a Hermitian positive definite `A`. Returns ``(x, info)``.

    `A` is a Matrix or anything that makes one, an operator with a `shape` and a `matvec`, or a gossamer.dask.Matrix.
    `M` approximates its inverse, and may also be a plain function. x is an array of the same library as `b`.

    `info` is 0 only if ``norm(b - A @ x) <= max(rtol * norm(b), atol)``, computed afresh. Otherwise it is the number
    of iterations taken, which is below `maxiter` if more could not have helped. ``callback(x)`` follows each one.
    """
    return _solve_square("cg", A, b, x0, rtol, atol, maxiter, M, callback)


@uncompiled
def bicgstab(
    A: Any,
    b: Dense,
    x0: Dense = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Dense, int]:
    """BiCGSTAB, for any square `A`. It is called as cg() is, and `info` is -10 after a breakdown."""
    return _solve_square("bicgstab", A, b, x0, rtol, atol, maxiter, M, callback)


@uncompiled
def minres(
    A: Any,
    b: Dense,
    x0: Dense = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Dense, int]:
    """MINRES, for ``(A - shift * I) @ x == b`` with a Hermitian `A` that may be indefinite. It is called as cg() is.

    The test is that of cg(), which is stricter than SciPy's. `M` must be positive definite, or ValueError is raised.
    `check` raises it unless `A` and `M` are Hermitian. `show` prints how the solve ended.
    """
    system = LinearSystem(A, b, x0, M)
    for name, part in (("matrix", system.a), ("preconditioner", system.m)):
        if check and part is not None and not _core.is_hermitian(system.context.queue, part):
            raise ValueError(f"non-symmetric {name}")
    max_iterations = count_of(maxiter, "maxiter", max(20 * system.rows, 1000))
    run = _iterate(
        "minres", system, rtol, 0.0, max_iterations, shift=float(shift), on_iteration=_with_x(callback, system)
    )
    if run.stop == "indefinite":
        raise ValueError("indefinite preconditioner: minres needs a positive definite M")
    if show:
        print(f"minres: {run.stop} after {run.iterations} iterations; norm(b - A x) = {run.residual:.3e}")
    return system.x, info_of("minres", run.stop, run.iterations)


@uncompiled
def gmres(
    A: Any,
    b: Dense,
    x0: Dense = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
) -> tuple[Dense, int]:
    """GMRES, for any square `A`, in at most `maxiter` cycles of `restart` (20) iterations. See cg() for the rest.

    With ``callback_type="x"`` the callback gets x after each cycle. With "pr_norm" it gets the relative residual after
    each iteration. `M` is applied on the right, so that is the residual of the system itself. "legacy", the default,
    is the same, except that with a callback `maxiter` counts iterations.
    """
    if callback_type not in ("x", "pr_norm", "legacy", None):
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    system = LinearSystem(A, b, x0, M)
    cycle = max(min(count_of(restart, "restart", 20, least=1), system.rows), 1)
    counted = 1 if callback is not None and callback_type in ("legacy", None) else cycle
    max_iterations = min(count_of(maxiter, "maxiter", max(10 * system.rows, 1000)) * counted, _MOST_ITERATIONS)
    options: dict[str, Any] = {"restart": cycle}
    if callback_type == "x":
        options["on_restart"] = _with_x(callback, system)
    elif callback is not None:
        b_norm = _iterate("gmres", system, 0.0, 0.0, 0).b_norm
        options["on_iteration"] = lambda iterations, residual: callback(residual / b_norm)
    run = _iterate("gmres", system, rtol, atol, max_iterations, **options)
    return system.x, info_of("gmres", run.stop, -(-run.iterations // counted))


@uncompiled
def lsqr(
    A: Any,
    b: Dense,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Dense = None,
    *,
    callback: Callback | None = None,
) -> tuple[Dense, int, int, float, float, float, float, float, float, Dense]:
    """Minimises ``norm(b - A @ x)**2 + damp**2 * norm(x - x0)**2``, for an `A` of any shape.

    Returns SciPy's ``(x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var)``. The residuals' norms are
    computed afresh, and `istop` is 1 or 2 only if they pass that test; it is 4 or 5 if only the method's estimates did.
    It is 7 if the iterations ran out or a value is not finite. An operator needs an `rmatvec`.
    """
    system = LinearSystem(A, b, x0, square=False)
    context, library = system.context, system.context.library
    variances = library.zeros((system.columns,), system.dtype, context.device)
    run = _core.lsqr(
        context.queue,
        system.a,
        system.b,
        system.solution,
        system.has_guess,
        float(damp),
        float(atol),
        float(btol),
        float(conlim),
        count_of(iter_lim, "iter_lim", 2 * system.columns),
        library.borrow(variances, True) if calc_var else None,
        _with_x(callback, system),
    )
    if show:
        print(f"lsqr: istop {run.reason} after {run.iterations} iterations; norm(b - A x) = {run.residual:.3e}")
    norms = run.residual, run.damped_residual, run.a_norm, run.condition, run.normal_residual, run.x_norm
    return system.x, run.reason, run.iterations, *norms, variances.real
