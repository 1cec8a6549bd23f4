"""Expressions over matrices, arrays and numbers: bring the operands to one type and place, and call the library."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from gossamer import _arrays, _core, _integer_nodes, _integers
from gossamer._array_libraries import CPU, Library, as_dense
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import (
    FLOAT32,
    FLOAT64,
    NAMES,
    Dtype,
    integer_limit,
    is_integer,
    promote,
    result_dtype,
    stored_dtype,
)
from gossamer._entries import with_values
from gossamer._integer_nodes import IntegerNodes
from gossamer._products import with_wide_enough_indices
from gossamer._storage import MIN_TALL_ROWS, Storage, View, is_tall
from gossamer._syntax import LITERAL, Expression, Node, parse

__all__ = ["NUMBERS", "Operands", "as_float", "parse"]

NUMBERS = (int, float, complex, np.number, np.bool_)


def as_float(number: Any, name: str) -> float:
    try:
        return float(number)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


class Operands:
    """Views, dense arrays and numbers, by name. `library` serves where no array picks one.

    `integers` names operands that are floats in type only.
    """

    def __init__(self, given: Mapping[str, Any], library: Library | None, integers: Collection[str] = ()) -> None:
        self.numbers: dict[str, Any] = {}
        self.arrays: dict[str, Any] = {}
        self.matrices: dict[str, View] = {}
        dtypes: dict[str, Dtype] = {}
        devices: dict[str, int] = {}
        libraries: dict[Library, str] = {}
        for name, value in given.items():
            if isinstance(value, np.ndarray) and value.ndim == 0:
                value = value[()]
            if isinstance(value, View):
                self.matrices[name] = value
                dtypes[name] = value.storage.dtype
                devices[name] = value.storage.device
            elif isinstance(value, _core.Array):
                self.arrays[name], dtypes[name], devices[name] = value, np.dtype(value.dtype), value.device
            elif isinstance(value, NUMBERS):
                # As in NumPy, Python's own numbers take the precision of the other operands.
                if isinstance(value, np.generic):
                    dtypes[name], value = value.dtype, value.item()
                self.numbers[name] = value
            else:
                owner, array = as_dense(value, name)
                if array.ndim > 2:
                    raise ValueError(f"{name} has shape {tuple(array.shape)}; it must have at most 2 dimensions")
                dtypes[name] = owner.dtype_of(array)
                if array.ndim == 0:
                    self.numbers[name] = array.item()
                else:
                    self.arrays[name] = array
                    devices[name] = owner.device_of(array)
                    libraries[owner] = name
        self.dtype = result_dtype(*dtypes.values())
        self.dtypes = dtypes  # Python's own numbers have none.
        self.is_whole = all(map(is_integer, dtypes.values())) and all(isinstance(x, int) for x in self.numbers.values())
        self._integers = [name for name, dtype in dtypes.items() if is_integer(dtype)]
        self._integers += integers
        if any(isinstance(number, complex) for number in self.numbers.values()):
            self.dtype = promote(self.dtype, np.dtype("complex64"))
        device = require_same_device(devices) if devices else CPU
        if len(libraries) > 1:
            raise TypeError(f"{' and '.join(libraries.values())} must be arrays of one library")
        self.library = next(iter(libraries), library)
        self.context = DeviceContext(device, self.library)
        for matrix in self.matrices.values():
            matrix.storage.open(self.context)

    def array(self, name: str, dtype: Dtype | None = None) -> _core.Array:
        """By default in its own type."""
        x, dtype = self.arrays[name], stored_dtype(self.dtypes[name]) if dtype is None else dtype
        return self.context.cast(x, dtype) if isinstance(x, _core.Array) else self.context.borrow(x, dtype)

    def integer_nodes(self, expression: Expression) -> IntegerNodes:
        return _integer_nodes.find(expression, self._integers, self.numbers)

    def run(self, expression: Expression, explain: bool = False) -> tuple[Any, str]:
        """The result is a number, a View, or a dense array of 2 dimensions. Integers in it are exact floats."""
        integers = self.integer_nodes(expression)
        source = self._source(expression)
        if integers.nodes and self.dtype.kind != "c":
            result, explanation = self._evaluate_exactly(source, integers, explain)
        else:
            result, explanation = self._evaluate(source, self.dtype, explain)
        result = self._adopt(result, source is not expression)
        return self.context.export(result) if isinstance(result, _core.Array) else result, explanation

    def compute(self, expression: Expression, dtype: Dtype | None = None) -> Any:
        """The same result as `dtype`, with no check that integers stay exact. A dense one is not exported."""
        source = self._source(expression)
        result = self._evaluate(source, self.dtype)[0]
        return self._adopt(result if dtype is None else self._converted(result, dtype), source is not expression)

    def _source(self, expression: Expression) -> Expression:
        return parse(f"t({expression.source})") if self._gives_a_tall_result(expression) else expression

    def _adopt(self, result: Any, by_columns: bool) -> Any:
        if isinstance(result, _core.Sparse):
            return View(Storage(self.context, result, canonical=True), by_columns)
        if isinstance(result, _core.Array):
            return result.transposed() if by_columns else result
        return result

    def shapes(self) -> dict[str, tuple[int, int]]:
        arrays = {name: (x.shape[0], math.prod(x.shape[1:])) for name, x in self.arrays.items()}
        return arrays | {name: a.shape for name, a in self.matrices.items()}

    def _gives_a_tall_result(self, expression: Expression) -> bool:
        if all(a.storage.shape[1] < MIN_TALL_ROWS for a in self.matrices.values()):
            return False
        return is_tall(expression.shape(self.shapes()), *self.matrices.values())

    def _evaluate(
        self, expression: Expression, dtype: Dtype, explain: bool = False, reorder: bool = True
    ) -> tuple[Any, str]:
        context = self.context
        values: dict[str, Any] = {
            name: number if isinstance(number, complex) else as_float(number, name)
            for name, number in self.numbers.items()
        }
        if dtype != self.dtype:
            # Fractions keep the value that they have in float32, or `X == 0.1` would hold nowhere.
            values = {name: _in_float32(as_float(number, name)) for name, number in self.numbers.items()}
            expression = parse(LITERAL.sub(lambda match: _spell_in_float32(match[0]), expression.source))

        def dtype_for(name: str) -> Dtype:
            """Real operands stay real beside complex ones."""
            return dtype if self.dtypes[name].kind == "c" else np.finfo(dtype).dtype

        values.update((name, self.array(name, dtype_for(name))) for name in self.arrays)

        def compute(index_dtype: Dtype) -> tuple[object, str]:
            values.update((name, a.operand(context, dtype_for(name), index_dtype)) for name, a in self.matrices.items())
            return _core.evaluate(
                context.queue, expression.native, values, NAMES[dtype], NAMES[index_dtype], explain, reorder
            )

        return with_wide_enough_indices(self.matrices.values(), compute)

    def _evaluate_exactly(self, expression: Expression, integers: IntegerNodes, explain: bool) -> tuple[Any, str]:
        """In float64, if an integer on the way is too large for float32."""
        for dtype in dict.fromkeys((self.dtype, FLOAT64)):
            suspects = self._suspects(integers, dtype)
            last = integers.seen_in_result if integers.seen_in_result in suspects else None
            rounded = next((node for node in suspects if node != last and self._rounds(node, integers, dtype)), None)
            if rounded is None:
                # The checks above hold only for the written order of products.
                result, explanation = self._evaluate(expression, dtype, explain, reorder=not suspects)
                if last is None or not self._reaches(result, dtype):
                    narrows = dtype != self.dtype and not (integers.whole and self._reaches(result, self.dtype))
                    return self._converted(result, self.dtype) if narrows else result, explanation
        raise _integers.inexact(f"`{(rounded or integers.nodes[-1]).text}`")

    def _suspects(self, integers: IntegerNodes, dtype: Dtype) -> list[Node]:
        def largest(name: str) -> float:
            if name in self.numbers:
                return abs(as_float(self.numbers[name], name))
            if name in self.matrices:
                return _integers.largest_cell(self.context, self.matrices[name].storage, name)
            return _arrays.magnitude(self.context, _integers.exact_floats(self.context, self.array(name), name))

        side = max(map(max, self.shapes().values()), default=1)
        return _integer_nodes.suspects(integers, largest, side, integer_limit(dtype))

    def _rounds(self, node: Node, integers: IntegerNodes, dtype: Dtype) -> bool:
        if node.arguments:
            return bool(self._evaluate(parse(_integer_nodes.reaches(node, integer_limit(dtype))), dtype)[0] > 0)
        number = self.numbers.get(node.text, integers.literals.get(node.text))
        return dtype == FLOAT32 or (number is not None and float(number) != number)

    def _reaches(self, result: Any, dtype: Dtype) -> bool:
        """Whether a result has a value at the limit of `dtype`'s integers. NaN, as from `x %% 0`, is none."""
        if isinstance(result, float):
            return abs(result) >= integer_limit(dtype)
        values = result.values if isinstance(result, _core.Sparse) else result
        return any(abs(x) >= integer_limit(dtype) for x in _arrays.value_range(self.context, values, skip_nan=True))

    def _converted(self, result: Any, dtype: Dtype) -> Any:
        if isinstance(result, _core.Sparse):
            return with_values(result, self._converted(result.values, dtype))
        return _integers.from_floats(self.context, result, dtype) if isinstance(result, _core.Array) else result


def _in_float32(number: float) -> float:
    """One that float32 would make 0 stays, as it does in the library."""
    return number if number.is_integer() else float(np.float32(number)) or number


def _spell_in_float32(literal: str) -> str:
    return literal if _in_float32(float(literal)) == float(literal) else repr(_in_float32(float(literal)))
