"""Lets a Matrix be the buffer of a torch.nn.Module. Importing this module turns that on.

register_buffer() accepts a Matrix, but the compiler, the exporter and DistributedDataParallel need every buffer to be
a tensor. So the matrix becomes a plain attribute, and the buffer of the same name is an empty tensor that stands in
for it: the matrix follows it to its device and type, and takes its place in a state_dict.
"""

import weakref
from collections.abc import Iterator
from typing import Any

import torch

from gossamer._matrix import CscMatrix, Matrix


def _matrices(module: Any) -> Iterator[tuple[str, Matrix]]:
    return ((name, found) for name in module._buffers if isinstance(found := vars(module).get(name), Matrix))


def _beside(matrix: Matrix, stand_in: torch.Tensor) -> Matrix:
    return matrix.to(stand_in.device, stand_in.dtype)


class _Apply:
    """Module._apply, which to(), cuda() and the like call. It holds its module weakly, to make no cycle."""

    def __init__(self, module: Any) -> None:
        self.__setstate__((module,))

    def __getstate__(self) -> tuple[Any]:
        return (self._module(),)

    def __setstate__(self, state: tuple[Any]) -> None:
        self._module = weakref.ref(state[0])

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        module: Any = self._module()
        type(module)._apply(module, *arguments, **options)
        for name, matrix in _matrices(module):
            vars(module)[name] = _beside(matrix, module._buffers[name])
        return module


def _save(module: Any, state: dict[str, Any], prefix: str, _: object) -> None:
    for name, matrix in _matrices(module):
        if prefix + name in state:
            state[prefix + name] = matrix.copy()


def _load(module: Any, state: dict[str, Any], prefix: str, metadata: dict[str, Any], *lists: Any) -> None:
    errors = lists[-1]
    for name, matrix in _matrices(module):
        key = prefix + name
        if key not in state or name in module._non_persistent_buffers_set:
            continue
        found = state[key]
        if not isinstance(found, Matrix):
            errors.append(f"{key} is a gossamer.Matrix, but the checkpoint has a {type(found).__name__}")
        elif found.shape != matrix.shape:
            errors.append(f"size mismatch for {key}: the checkpoint has {found.shape}, and the model {matrix.shape}")
        elif metadata.get("assign_to_params_buffers"):
            setattr(module, name, found)
        else:
            vars(module)[name] = _beside(found.copy(), module._buffers[name])
        state[key] = module._buffers[name]


def _register(module: Any, name: str, buffer: object) -> Any:
    attributes = vars(module)
    if not isinstance(buffer, Matrix):
        if isinstance(attributes.get(name), Matrix) and (buffer is None or buffer is not module._buffers.get(name)):
            del attributes[name]
        return None
    if not isinstance(attributes.get("_apply"), _Apply):
        attributes["_apply"] = _Apply(module)
        module.register_state_dict_post_hook(_save)
        module.register_load_state_dict_pre_hook(_load)
    attributes[name] = buffer
    return torch.empty(0, dtype=getattr(torch, buffer.dtype.name), device=buffer.device)


torch.nn.modules.module.register_module_buffer_registration_hook(_register)
# Its state holds built-in types alone, and is checked like any other input.
torch.serialization.add_safe_globals([Matrix, CscMatrix])
