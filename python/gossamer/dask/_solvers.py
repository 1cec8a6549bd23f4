"""CG and BiCGSTAB on a partitioned matrix. An iteration is one graph of tasks, and only scalars come back from it.

Sums are taken in the order of the blocks, so a task that is run again after its worker's death gives the same bits.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed

import gossamer
from gossamer._dtypes import Dtype, result_dtype
from gossamer._linear_system import with_kinds_of
from gossamer.dask._blocks import Array, move
from gossamer.dask._graph import array_of_tasks, tasks
from gossamer.dask._halos import Blocks, Halos, Vector, compute, diagonal_block, persist
from gossamer.dask._matrix import Matrix, unwrap
from gossamer.dask._partitions import heights_of, row_blocks
from gossamer.dask._regrouping import Shuffle, with_smaller_halos

_MAX_FRUITLESS_STARTS = 3


class _Layout:
    """A square matrix with its rows on the workers that will multiply by them, and the way there for a vector."""

    def __init__(self, a: Matrix, like: "_Layout | None" = None, may_shuffle: bool = True) -> None:
        self.source = a._partition
        halos = Halos(Blocks(self.source))
        #: Those of the caller's vectors.
        self.cuts: tuple[int, ...] = halos.blocks.cuts
        if like is None:
            halos, shuffle = with_smaller_halos(halos) if may_shuffle else (halos, None)
        elif like.cuts != self.cuts:
            raise ValueError(f"A is cut at {self.cuts}, but M is cut at {like.cuts}")
        elif (shuffle := like.shuffle) is not None:
            halos = shuffle.of_matrix(halos)
        self.halos, self.blocks = halos, halos.blocks
        self.shuffle: Shuffle | None = shuffle

    def scatter(self, x: Any, factor: float, dtype: Dtype) -> Vector:
        chunks = self.blocks.map(_scaled, list(row_blocks(x, self.cuts)), factor, dtype)
        return chunks if self.shuffle is None else self.shuffle.forward(self.blocks, chunks)

    def gather(self, x: Vector, factor: float, dtype: Dtype) -> da.Array:
        chunks = x if self.shuffle is None else self.shuffle.backward(self.blocks, x)
        return array_of_tasks(_scaled, [(chunk, factor, dtype) for chunk in chunks], (heights_of(self.cuts),), dtype)


class BlockPreconditioner:
    """What block_preconditioner() returns."""

    __module__ = "gossamer.dask"

    def __init__(self, layout: _Layout, parts: list[Delayed]) -> None:
        self._layout, self._parts = layout, parts

    @property
    def shape(self) -> tuple[int, int]:
        return self._layout.source.shape

    def __repr__(self) -> str:
        return f"<gossamer.dask.BlockPreconditioner of {len(self._parts):,} blocks, {self.shape[0]:,} rows>"


def _require_square(a: Any) -> None:
    if not isinstance(a, Matrix):
        raise TypeError(f"the matrix must be a gossamer.dask.Matrix, not {type(a).__name__}")
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"A has shape {a.shape}, but must be square")


def block_preconditioner(
    a: Matrix, make: Callable[[gossamer.Matrix], Any], *, regroup: bool = True
) -> BlockPreconditioner:
    """An `M` for gossamer.linalg.cg and bicgstab, which preconditions each block of rows by itself.

    `make` is a function such as gossamer.jacobi, gossamer.ic0 or gossamer.amg. Each worker calls it on the square part
    of its block that lies on the diagonal, and keeps the result. Applying it moves nothing between workers.

    Where the blocks read much of each other, the rows are first regrouped so that neighbours share a block. If `make`
    relies on the rows that `a` has in each block, give ``regroup=False``.
    """
    _require_square(a)
    if not callable(make):
        raise TypeError(f"make must be a function such as gossamer.ic0, not {type(make).__name__}")
    layout = _Layout(a, may_shuffle=regroup)
    blocks = layout.blocks
    return BlockPreconditioner(layout, *persist(blocks.map(_make_preconditioner, make, blocks.matrices, blocks.spans)))


def _make_preconditioner(make: Callable[[gossamer.Matrix], Any], block: gossamer.Matrix, span: tuple[int, int]) -> Any:
    return make(diagonal_block(block, span))


def _precondition(part: Any, x: Array, device: str) -> Array:
    return np.array(move(part @ move(x, device), "cpu"), x.dtype)


def _dot_chunk(x: Array, y: Array) -> Any:
    """Not by the BLAS, whose sums depend on its threads."""
    with np.errstate(all="ignore"):
        return np.multiply(x.conj(), y, dtype=np.promote_types(x.dtype, np.float64)).sum().item()


def _total(*terms: complex) -> complex:
    return sum(terms)


def _quotient(top: complex, bottom: complex, sign: int = 1) -> complex:
    return sign * top / bottom if bottom else 0.0


def _bicgstab_beta(rho: complex, last_rho: complex, alpha: complex, omega: complex) -> complex:
    return _quotient(rho, last_rho) * _quotient(alpha, omega)


def _add_multiple(y: Array, factor: complex, x: Array, sign: int = 1) -> Array:
    with np.errstate(all="ignore"):
        result: Array = y + sign * factor * x
    return result


def _scaled(x: Array, factor: float, dtype: Dtype) -> Array:
    with np.errstate(all="ignore"):
        result: Array = np.asarray(x, dtype).reshape(-1) * factor
    return result


def _largest(x: Array) -> float:
    return float(np.abs(x).max(initial=0))


class _Space:
    """The operations of a method, each of which adds tasks to the graph of its iteration."""

    def __init__(self, a: Matrix, m: BlockPreconditioner | None) -> None:
        known = None if m is None else m._layout
        self.layout = known if known is not None and known.source is a._partition else _Layout(a, known)
        self.blocks, self.times, self._m = self.layout.blocks, self.layout.halos.product, m

    def precondition(self, x: Vector) -> Vector:
        m = self._m
        return x if m is None else self.blocks.map(_precondition, m._parts, x, m._layout.blocks.device)

    def dot(self, x: Vector, y: Vector) -> Delayed:
        return _scalar(_total, *self.blocks.map(_dot_chunk, x, y))

    def add(self, y: Vector, factor: Any, x: Vector, sign: int = 1) -> Vector:
        """y + sign factor x"""
        return self.blocks.map(_add_multiple, y, factor, x, sign)

    def norm(self, x: Vector) -> float:
        return math.sqrt(compute([self.dot(x, x)])[0].real)


def _scalar(function: Callable[..., Any], *arguments: Any) -> Delayed:
    return tasks(function, [arguments])[0]


# Each yields x and the square of its estimated residual after every iteration, and ends at a breakdown.


def _cg_iterations(space: _Space, x: Vector, r: Vector) -> Iterator[tuple[Vector, float]]:
    (p,) = persist(space.precondition(r))
    (rho,) = compute([space.dot(r, p)])
    while rho != 0:
        q = space.times(p)
        curvature = space.dot(p, q)
        alpha = _scalar(_quotient, rho, curvature)
        x, r = space.add(x, alpha, p), space.add(r, alpha, q, -1)
        z = space.precondition(r)
        squares = space.dot(r, r)
        next_rho = squares if z is r else space.dot(r, z)
        p = space.add(z, _scalar(_quotient, next_rho, rho), p)
        x, r, p, scalars = persist(x, r, p, [curvature, squares, next_rho])
        divisor, square, rho = compute(scalars)
        if divisor == 0:
            return
        yield x, square.real


def _bicgstab_iterations(space: _Space, x: Vector, r: Vector) -> Iterator[tuple[Vector, float]]:
    shadow, p = r, r
    (rho,) = compute([space.dot(r, r)])
    last_omega = 1
    while rho != 0 and last_omega != 0:
        m_p = space.precondition(p)
        v = space.times(m_p)
        overlap = space.dot(shadow, v)
        alpha = _scalar(_quotient, rho, overlap)
        s = space.add(r, alpha, v, -1)
        m_s = space.precondition(s)
        t = space.times(m_s)
        omega = _scalar(_quotient, space.dot(t, s), space.dot(t, t))
        x, r = space.add(space.add(x, alpha, m_p), omega, m_s), space.add(s, omega, t, -1)
        next_rho = space.dot(shadow, r)
        p = space.add(r, _scalar(_bicgstab_beta, next_rho, rho, alpha, omega), space.add(p, omega, v, -1))
        x, r, p, scalars = persist(x, r, p, [overlap, space.dot(r, r), next_rho, omega])
        divisor, square, rho, last_omega = compute(scalars)
        yield x, square.real
        if divisor == 0:
            return


def _operand(value: Any, name: str, rows: int) -> Any:
    vector = unwrap(value, name)
    if not isinstance(vector, (np.ndarray, da.Array)) or vector.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"A has {rows} rows, so {name} must be a dense vector of that length, not of {vector.shape}")
    return vector


def iterate(
    method: str, a: Matrix, b: Any, x0: Any, rtol: float, atol: float, max_iterations: int, m: Any, callback: Any
) -> tuple[da.Array, str, int]:
    """x, the name of the stop, and the iterations. As in the library, only the true residual decides on success."""
    _require_square(a)
    if m is not None and not isinstance(m, BlockPreconditioner):
        raise TypeError(f"with a partitioned A, M must come from gossamer.dask.block_preconditioner(), not be {m!r}")
    if not (0 <= rtol < math.inf and 0 <= atol < math.inf):
        raise ValueError(f"rtol and atol must be finite and not negative, but are {rtol} and {atol}")
    b, x0 = _operand(b, "b", a.shape[0]), None if x0 is None else _operand(x0, "x0", a.shape[0])
    dtype = with_kinds_of(result_dtype(a.dtype, b.dtype), b.dtype if x0 is None else x0.dtype)
    space, limits = _Space(a, m), np.finfo(dtype)
    layout, blocks = space.layout, space.blocks

    # The system is divided by a power of two, so that the squares of b stay in range.
    (b,) = persist(layout.scatter(b, 1.0, dtype))
    largest = max(compute(blocks.map(_largest, b)))
    unit = 2.0 ** min(max(math.frexp(largest)[1], 8 - limits.maxexp), limits.maxexp - 8)
    b = blocks.map(_scaled, b, 1 / unit, dtype)
    x = blocks.map(np.zeros_like, b) if x0 is None or largest == 0 else layout.scatter(x0, 1 / unit, dtype)
    b, x = persist(b, x)

    def as_array(chunks: Vector) -> da.Array:
        return layout.gather(chunks, unit, dtype)

    tolerance = target = max(rtol * space.norm(b), atol / unit)
    patience = max(2000, 2 * a.shape[0] if method == "cg" else int(100 * math.sqrt(a.shape[0])))
    iterations, fruitless, lowest, stop = 0, 0, math.inf, "stagnation"
    while True:
        (r,) = persist(space.add(b, 1.0, space.times(x), -1))
        start = space.norm(r)
        if not math.isfinite(start) or start <= tolerance:
            return as_array(x), "converged" if math.isfinite(start) else "not_finite", iterations
        fruitless += start > 0.9 * lowest
        if iterations == max_iterations or fruitless >= _MAX_FRUITLESS_STARTS or start > 4 * lowest:
            return as_array(x), "iteration_limit" if iterations == max_iterations else stop, iterations
        lowest, mark, marked_iteration, stop = min(lowest, start), start, iterations, "breakdown"
        for x, square in (_cg_iterations if method == "cg" else _bicgstab_iterations)(space, x, r):  # noqa: B020
            iterations, residual = iterations + 1, math.sqrt(square)
            if callback is not None:
                callback(as_array(x))
            if residual < 0.99 * mark:
                mark, marked_iteration = residual, iterations
            if not residual < start / limits.eps or iterations - marked_iteration >= patience:
                return (
                    as_array(x),
                    "divergence" if iterations - marked_iteration < patience else "stagnation",
                    iterations,
                )
            if residual <= max(target, limits.eps * start) or iterations == max_iterations:
                stop, target = "stagnation", tolerance / 2
                break
