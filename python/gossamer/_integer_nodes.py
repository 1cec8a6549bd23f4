"""Which nodes of an expression give integers that have to be exact, and how large they can grow."""

import enum
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from gossamer._syntax import LITERAL, Expression, Node

_TRUTHS = frozenset(("<", "<=", ">", ">=", "==", "!=", "&", "|", "!", "xor", "isNaN"))
_SUMS = frozenset(("sum", "rowSums", "colSums", "%*%"))
_POSITIONS = frozenset(("nrow", "ncol", "rowIndexMax"))
_MAY_ROUND = _SUMS | {"+", "-", "*", "^", "%%", "%/%"}
_NEVER_ROUND = frozenset(
    (
        "diag",
        "trunc",
        "Re",
        "Im",
        "Conj",
        "t",
        "abs",
        "sign",
        "floor",
        "ceil",
        "round",
        "ifelse",
        "min",
        "max",
        "rowMins",
        "rowMaxs",
        "colMins",
        "colMaxs",
    )
)
# Rounding in these costs only the last digits, which is what a float that is made from them loses anyway.
_WELL_CONDITIONED = _SUMS | {"*", "^", "t", "abs", ""}


class _Kind(enum.IntEnum):
    """A node that keeps numbers whole has the greatest kind among its arguments."""

    WHOLE = 0  # a Python int, a literal or a comparison of floats: like NumPy's weak scalars, it fits in with either
    INTEGER = 1
    FLOAT = 2


class IntegerNodes(NamedTuple):
    nodes: tuple[Node, ...]  # those that have to be exact, each after its arguments
    literals: Mapping[str, int]
    whole: bool  # whether the result is an integer or a boolean
    seen_in_result: Node | None  # the last node, if a result below the limit proves that it did not round


def find(expression: Expression, integers: Iterable[str], numbers: Mapping[str, Any]) -> IntegerNodes:
    """`integers` names the operands of integer type, and `numbers` has those that are single numbers."""
    wholes = [name for name, number in numbers.items() if isinstance(number, int)]
    negatives = [name for name in wholes if numbers[name] < 0]
    if len(numbers) == len(expression.names):
        integers = (*integers, *wholes)
    return _find(expression, tuple(integers), tuple(wholes), tuple(negatives))


@functools.lru_cache(maxsize=256)
def _find(
    expression: Expression, integers: tuple[str, ...], wholes: tuple[str, ...], negatives: tuple[str, ...]
) -> IntegerNodes:
    # The parser keeps doubles, so only the source tells 2000 from 2e3, or shows a digit that was lost.
    written = {float(text): int(text) for text in LITERAL.findall(expression.source) if text.isdigit()}
    written = {0.0: 0, 1.0: 1, **written}
    literals: dict[str, int] = {}
    kinds: dict[str, _Kind] = {}
    below_zero = set(negatives)
    for text, operation, arguments in expression.nodes:
        found = [kinds[argument] for argument in arguments[operation == "ifelse" :]]
        if text in expression.names:
            kind = _Kind.INTEGER if text in integers else _Kind.WHOLE if text in wholes else _Kind.FLOAT
        elif not arguments and float(text) in written:
            kind, literals[text] = _Kind.WHOLE, written[float(text)]
        elif operation in _TRUTHS:
            kind = _Kind.INTEGER if _Kind.INTEGER in found else _Kind.WHOLE
        elif operation in _POSITIONS:
            kind = _Kind.WHOLE
        elif operation in _SUMS:
            kind = max(_Kind.INTEGER, *found)
        elif operation in _MAY_ROUND | _NEVER_ROUND and not (operation == "^" and arguments[1] in below_zero):
            kind = max(found)
        else:
            kind = _Kind.FLOAT
        if operation == "-" and len(arguments) == 1:
            below_zero.add(text)
        kinds[text] = kind

    root = expression.nodes[-1]
    exact = {root.text} if kinds[root.text] is _Kind.INTEGER else set()
    for text, operation, arguments in reversed(expression.nodes):
        if kinds[text] is _Kind.INTEGER and operation not in _WELL_CONDITIONED:
            exact.add(text)
        whole = [argument for argument in arguments if kinds[argument] is not _Kind.FLOAT]
        if text in exact and (whole == list(arguments) or operation == "ifelse"):
            exact.update(whole)
    truths = {node.text for node in expression.nodes if node.operation in _TRUTHS}
    may_cancel = root.operation in _SUMS and not truths.issuperset(root.arguments)
    nodes = tuple(node for node in expression.nodes if node.text in exact)
    seen = root if root.arguments and not may_cancel else None
    return IntegerNodes(nodes, literals, kinds[root.text] is not _Kind.FLOAT, seen)


def suspects(integers: IntegerNodes, largest: Callable[[str], float], side: int, limit: float) -> list[Node]:
    """The nodes that could reach `limit`, given each name's largest magnitude and the longest side of any operand."""
    bounds: dict[str, float] = {}
    found = []
    for node in integers.nodes:
        if node.arguments:
            bound = _bound(node.operation, [bounds.get(x, 0.0) for x in node.arguments], float(side))
        else:
            bound = float(node.text) if node.text in integers.literals else largest(node.text)
        if not bound < limit and (node.operation in _MAY_ROUND or not node.arguments):
            found.append(node)
        bounds[node.text] = bound
    return found


def _bound(operation: str, bounds: list[float], side: float) -> float:
    if operation in _TRUTHS or operation == "sign":
        return 1.0
    if operation in _POSITIONS:
        return side
    if operation in _SUMS:
        return math.prod(bounds) * side * (side if operation == "sum" else 1)
    if operation == "^":
        return math.pow(2, min(1 + bounds[1] * math.log2(max(bounds[0], 1)), 1000))
    if operation in ("%%", "%/%"):
        return bounds[operation == "%%"]
    return math.prod(bounds) if operation == "*" else sum(bounds) if operation in ("+", "-") else max(bounds)


def reaches(node: Node, limit: float) -> str:
    """An expression that is 1 if a node, or any partial sum within it, can reach `limit`."""
    sizes = [f"abs({argument})" for argument in node.arguments]
    if node.operation not in _SUMS:
        return f"max(abs({node.text}) >= {limit})"
    total = " %*% ".join(sizes) if node.operation == "%*%" else f"{node.operation}({sizes[0]})"
    return f"max({total} >= {limit})"
