"""SciPy's graph algorithms, made to take and give Gossamer's matrices. They run on the CPU, on a copy."""

from typing import Any

from gossamer._scipy_functions import look_up


def __getattr__(name: str) -> Any:
    return look_up("csgraph", name)
