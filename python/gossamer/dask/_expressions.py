"""gossamer.dask.evaluate(): an expression is split into the largest terms that each block of rows can compute alone."""

import dataclasses
import itertools
import math
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed

import gossamer
from gossamer import _core, _integer_nodes
from gossamer._cellwise import NUMBERS, as_float
from gossamer._dtypes import FLOAT64, INT64, Dtype, is_integer, result_dtype
from gossamer._expressions import _Kind, _kind_of
from gossamer._syntax import parse
from gossamer.dask._graph import add, add_integers, array_of_tasks, tasks, tree_reduce
from gossamer.dask._matrix import unwrap, wrap
from gossamer.dask._partitions import (
    Cuts,
    Operand,
    Partition,
    cuts_of_heights,
    even_cuts,
    heights_of,
    is_sparse,
    is_tall,
    is_wide,
    row_blocks,
    whole,
)
from gossamer.dask._products import as_dask_array, multiply
from gossamer.dask._terms import Term, Types, combine, evaluate_block, finish_aggregate, join, number_term, spell

_AGGREGATES = {
    f"{axis}{word}s" if axis else word.lower(): (axis, word)
    for axis in ("", "row", "col")
    for word in ("Sum", "Mean", "Min", "Max")
}
_FUNCTIONS = ("nrow", "ncol", "diag", "rowVars", "colVars", "rowIndexMax")


def evaluate(expression: str, /, **operands: Any) -> Any:
    """gossamer.evaluate() for operands that may also be partitioned matrices and dask arrays.

    The result is lazy: a partitioned Matrix if absent cells are expected to stay zero, and else a dask array, which
    has no dimensions for a number.
    """
    if not isinstance(expression, str):
        raise TypeError(f"an expression is a str, not {type(expression).__name__}")
    root = parse(expression)
    values, dtypes = _check_operands(root.names, operands)
    vectors = frozenset(name for name, value in values.items() if len(_shape_of(value)) == 1)
    values = {name: value[:, None] if name in vectors else value for name, value in values.items()}
    shapes = tuple((name, _shape_of(value)) for name, value in values.items() if _shape_of(value))
    flat = bool(vectors) and _kind_of(expression, vectors, shapes) is _Kind.VECTOR
    planner = _Planner(values, dtypes)
    term = planner.plan(root.native)
    if flat:
        return planner.compute(dataclasses.replace(planner.oriented(term, False), patterned=False))[:, 0]
    result = planner.compute(term)
    return wrap(result.T if term.transposed else result)


def _shape_of(value: Any) -> tuple[int, ...]:
    return () if isinstance(value, (int, float)) else tuple(value.shape)


def _check_operands(names: list[str], given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Dtype]]:
    """The operands, with numbers as Python's own, and the dtypes of those that have one."""
    values: dict[str, Any] = {}
    dtypes: dict[str, Dtype] = {}
    for name in names:
        if name not in given:
            raise ValueError(f"unknown name `{name}`; the operands are: {', '.join(given) or 'none'}")
        value = given[name]
        if not isinstance(value, NUMBERS):
            value = unwrap(value, name)
            if len(value.shape) > 2:
                raise ValueError(f"{name} has shape {value.shape}; it must have at most 2 dimensions")
        # As in NumPy, Python's own numbers take the precision of the other operands.
        if hasattr(value, "dtype") or isinstance(value, complex):
            dtypes[name] = value.dtype if hasattr(value, "dtype") else np.dtype("complex64")
        values[name] = value
    if (dtype := result_dtype(*dtypes.values())).kind == "c":
        raise TypeError(f"cell-wise algebra takes real values, not {dtype}")
    for name, value in values.items():
        if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
            values[name] = value.item()
    return values, dtypes


class _Planner:
    def __init__(self, operands: dict[str, Any], dtypes: dict[str, Dtype]) -> None:
        self._operands = operands
        self._dtypes = dict(dtypes)  # by name, which intermediate results join
        self._dtype = result_dtype(*dtypes.values())
        devices = (value.device for value in operands.values() if isinstance(value, Partition))
        self._device = next(devices, "cpu")
        self._fresh_names = (name for number in itertools.count() if (name := f"_{number}") not in operands)
        self._results: dict[tuple[str, bool], Operand] = {}

    def plan(self, root: _core.Expression) -> Term:
        # Expressions can be deeper than Python's stack.
        nodes = [(root, root.arguments)]
        for _, arguments in nodes:
            nodes.extend((argument, argument.arguments) for argument in arguments)
        terms: dict[str, Term] = {}
        for node, arguments in reversed(nodes):
            if node.text not in terms:
                terms[node.text] = self._term(node, [terms[argument.text] for argument in arguments])
        return terms[root.text]

    def _term(self, node: _core.Expression, terms: list[Term]) -> Term:
        operation = node.operation
        if node.names and not terms:
            return self._leaf(self._operands[node.text], node.text)
        if not terms:
            return Term(node.text, scalar=True, fill=float(node.text))
        if operation == "t":
            return terms[0].T
        if operation in _AGGREGATES and len(terms) == 1:
            return self._aggregate(*_AGGREGATES[operation], terms[0])
        if operation in _FUNCTIONS:
            return self._function(node, terms[0])
        _check_shapes(node, terms)
        return self._product(*terms) if operation == "%*%" else self._cellwise(operation, terms)

    def _types(self, term: Term) -> Types:
        operands = term.split | term.broadcast
        dtypes = {name: self._dtypes[name] for name in operands if name in self._dtypes}
        integers = tuple(name for name, dtype in dtypes.items() if is_integer(dtype))
        numbers = {name: value for name, value in operands.items() if isinstance(value, (int, float))}
        found = _integer_nodes.find(parse(term.text), integers, numbers)
        only_integers = bool(dtypes) and len(integers) == len(dtypes)
        return Types(FLOAT64 if only_integers else self._dtype, integers, found.whole, only_integers and found.whole)

    def _leaf(self, value: Any, name: str | None = None, broadcast: bool = False, integer: bool = False) -> Term:
        """`integer` marks an intermediate result of integers in floats."""
        if name and (is_tall(value) or (isinstance(value, Partition) and value.transposed)):
            return self._leaf(value.T).T
        if not name:
            name = next(self._fresh_names)
            if hasattr(value, "dtype"):
                self._dtypes[name] = value.dtype
                if integer and not is_integer(self._dtypes[name]):
                    self._dtypes[name] = INT64
        shape = _shape_of(value)
        if not shape:
            fill = as_float(value, name) if isinstance(value, (int, float)) else None
            return Term(name, broadcast={name: value}, scalar=True, fill=fill)
        split, others = ({}, {name: value}) if broadcast or shape[0] == 1 else ({name: value}, {})
        sparse = is_sparse(value)
        return Term(name, (shape[0], shape[1]), split, others, patterned=sparse, fill=0 if sparse else None)

    def _value(self, term: Term) -> Operand:
        """What the term's text gives, whether or not it is transposed."""
        operands = term.split | term.broadcast
        return operands[term.text] if term.text in operands else self.compute(term)

    def _is_integer(self, term: Term) -> bool:
        return self._types(term).exact

    def oriented(self, term: Term, transposed: bool) -> Term:
        """The same result, with its blocks running the other way if need be."""
        if term.transposed == transposed or term.scalar:
            return term
        return dataclasses.replace(
            self._leaf(self._value(term).T, integer=self._is_integer(term)), transposed=transposed
        )

    def _cellwise(self, operation: str, terms: list[Term]) -> Term:
        # Transposing a dense operand moves little data. Transposing a matrix, or its SDDMM, moves a lot.
        def cost(transposed: bool) -> tuple[int, int]:
            others = [term for term in terms if term.transposed != transposed and 1 not in term.shape]
            computed = [term for term in others if not term.sparse and term.text not in term.split]
            return len(computed), sum(term.partitioned for term in others)

        transposed = cost(True) < cost(False)
        terms = [self.oriented(term, transposed) for term in terms]
        rows, columns = (next((term.shape[axis] for term in terms if term.shape[axis] != 1), 1) for axis in (0, 1))
        patterned, fill = any(term.patterned for term in terms), None
        if patterned or all(term.fill is not None for term in terms):
            # Values that are not known yet are taken to be ordinary, and unlike each other.
            fills = [
                1 / (math.e + len(term.text) / 7 + k) if term.fill is None else term.fill
                for k, term in enumerate(terms)
            ]
            names = ["x", "y", "z"][: len(terms)]
            fill = evaluate_block(spell(operation, names), names, Types(self._dtype), "cpu", None, *fills)
        scalar = all(term.scalar for term in terms)
        return join(
            operation, terms, (rows, columns), scalar=scalar, transposed=transposed, patterned=patterned, fill=fill
        )

    def _aggregate(self, axis: str, statistic: str, term: Term) -> Term:
        if term.transposed:
            return self._aggregate({"row": "col", "col": "row", "": ""}[axis], statistic, term.T).T
        rows, columns = term.shape
        if axis == "row":
            return join(f"row{statistic}s", [term], (rows, 1))
        part = "Sum" if statistic == "Mean" else statistic
        partial = join(f"col{part}s" if axis else part.lower(), [term], term.shape)
        types = self._types(partial)
        integer = types.whole and statistic != "Mean"
        parts = tasks(evaluate_block, self._calls(partial, self._cuts(term), None))
        total = tree_reduce(combine, parts, part.lower(), integer)
        count = (rows if axis else rows * columns) if statistic == "Mean" else 1
        chunks = ((1,), (columns,)) if axis else ()
        dtype = FLOAT64 if integer else types.dtype
        return self._leaf(array_of_tasks(finish_aggregate, [(total, count, dtype)], chunks, dtype), integer=integer)

    def _function(self, node: _core.Expression, term: Term) -> Term:
        name, (rows, columns) = node.operation, term.outer_shape
        if name in ("nrow", "ncol"):
            return number_term(rows if name == "nrow" else columns)
        if name == "rowIndexMax":
            return join(name, [self.oriented(term, False)], (rows, 1))
        if name != "diag":
            axis, count = name[:3], columns if name == "rowVars" else rows
            deviations = self._cellwise("-", [term, self._aggregate(axis, "Mean", term)])
            total = self._aggregate(axis, "Sum", self._cellwise("^", [deviations, number_term(2)]))
            return self._cellwise("/", [total, number_term(max(count - 1, 0))])
        if rows != columns and 1 not in (rows, columns):
            text = node.arguments[0].text
            raise ValueError(f"`diag` takes a row, a column or a square matrix, but `{text}` is {rows} x {columns}")
        identity = self._leaf(gossamer.eye_array(max(rows, columns), dtype=bool, format="csr"))
        diagonal = self._cellwise("ifelse", [identity.T if term.transposed else identity, term, number_term(0)])
        return self._aggregate("row", "Sum", diagonal) if rows == columns else diagonal

    def _product(self, a: Term, b: Term) -> Term:
        shape = (a.outer_shape[0], b.outer_shape[1])
        if a.sparse and b.sparse and (a.partitioned or b.partitioned):
            left, right = (self._value(term).T if term.transposed else self._value(term) for term in (a, b))
            if isinstance(left, Partition) or isinstance(right, Partition):
                # Integers are multiplied in 64 bits, and checked when the product is next read as floats.
                dtype = INT64 if self._is_integer(a) and self._is_integer(b) else self._dtype
                return self._leaf(multiply(_converted(left, dtype), _converted(right, dtype)))
        elif b.sparse and b.partitioned:
            return self._product(b.T, a.T).T
        sparse = a.sparse and b.sparse
        if a.transposed and not sparse and (a.partitioned or a.shape[0] >= a.shape[1]):
            # The rows that are split are the ones summed over, so each block gives a term of the whole result.
            transposed = join("t", [a], a.shape)
            partial = join("%*%", [transposed, self.oriented(b, False)], a.shape)
            cuts, dtype, integer = self._cuts(partial), self._types(partial).dtype, self._is_integer(partial)
            total = tree_reduce(
                add_integers if integer else add, tasks(evaluate_block, self._calls(partial, cuts, False))
            )
            result_cuts = cuts if shape[0] == cuts[-1] else even_cuts(shape[0], len(cuts) - 1)
            return self._leaf(as_dask_array([total], result_cuts, ((shape[1],),), dtype), integer=integer)
        right = self._leaf(self._value(b), broadcast=True, integer=self._is_integer(b))
        if b.transposed:
            right = join("t", [right], b.outer_shape)
        return join("%*%", [self.oriented(a, False), right], shape, patterned=sparse, fill=0 if sparse else None)

    def _cuts(self, term: Term) -> Cuts:
        """Those of the operand that would cost most to cut again."""
        matrices = [value for value in term.split.values() if isinstance(value, Partition)]
        if matrices:
            first = min(matrices, key=lambda matrix: matrix.transposed)
            return first.column_cuts if first.transposed else first.cuts
        arrays = (value.chunks[0] for value in term.split.values() if isinstance(value, da.Array))
        return cuts_of_heights(next(arrays, term.shape[:1]))

    def _calls(self, term: Term, cuts: Cuts, sparse: bool | None) -> list[tuple[Any, ...]]:
        """The arguments of evaluate_block() for each block."""
        split = [row_blocks(value, cuts) for value in term.split.values()]
        others: list[float | Delayed] = [
            value if isinstance(value, (int, float)) else whole(value) for value in term.broadcast.values()
        ]
        leading = (term.text, [*term.split, *term.broadcast], self._types(term), self._device, sparse)
        return [(*leading, *(blocks[k] for blocks in split), *others) for k in range(len(cuts) - 1)]

    def compute(self, term: Term) -> Operand:
        """The graph for the term's text, whether or not it is transposed."""
        key = (term.text, term.sparse)
        if key not in self._results:
            cuts, columns = self._cuts(term), term.shape[1]
            calls, types = self._calls(term, cuts, term.sparse), self._types(term)
            if term.sparse:
                blocks, wide = tasks(evaluate_block, calls), any(map(is_wide, (term.split | term.broadcast).values()))
                self._results[key] = Partition(blocks, cuts, columns, types.dtype, self._device, hypersparse=wide)
            else:
                chunks = () if term.scalar else (heights_of(cuts), (columns,))
                self._results[key] = array_of_tasks(evaluate_block, calls, chunks, types.dtype)
        return self._results[key]


def _converted(matrix: Operand, dtype: Dtype) -> Operand:
    if matrix.dtype == dtype:
        return matrix
    if not isinstance(matrix, Partition):
        return matrix.astype(dtype)
    blocks = tasks(gossamer.Matrix.astype, zip(matrix.blocks, itertools.repeat(dtype)))
    return dataclasses.replace(matrix, blocks=blocks, dtype=dtype)


def _check_shapes(node: _core.Expression, terms: list[Term]) -> None:
    operation = node.operation
    described = [(argument.text, term.outer_shape) for argument, term in zip(node.arguments, terms, strict=True)]
    for (first, a), (second, b) in itertools.combinations(described, 2):
        if operation == "%*%":
            fits, rule = a[1] == b[0], "the first needs a column for each row of the second"
        else:
            fits = all(m == n or 1 in (m, n) for m, n in zip(a, b, strict=True))
            rule = "in each dimension the sizes must be equal, or one of them 1"
        if not fits:
            raise ValueError(
                f"`{operation}` cannot combine `{first}` ({a[0]} x {a[1]}) with `{second}` ({b[0]} x {b[1]}): {rule}"
            )
