"""Makes an operator of torch.library from its kernel and its rules for shapes, derivatives and batches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from gossamer import _tensors
from gossamer._tracking import is_intercepted, is_plain_eager, is_wrapper, uncompiled

LIBRARY = torch.library.Library("gossamer", "DEF")


class Form(NamedTuple):
    """What is remembered of an operand that needs a gradient, even if it is not saved."""

    ndim: int
    dtype: torch.dtype


class Operator:
    """Its arguments are some operands, which are tensors or None, then a matrix's offsets, then anything else.

    It takes a matrix as its arrays, so a traced graph keeps them alive and can be saved.
    """

    schema: str
    operands: int
    # Whether it is itself a backward pass. It then has composed() in place of gradients() and tangent().
    is_backward = False

    def __init__(self) -> None:
        name = self.schema.partition("(")[0]
        # A CUDA graph would be replayed on copies of the arrays, which have no plans.
        LIBRARY.define(self.schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe))
        self.overload = getattr(torch.ops.gossamer, name).default
        LIBRARY.impl(name, uncompiled(self.compute), "CompositeExplicitAutograd")
        LIBRARY.impl(name, uncompiled(self._differentiate), "Autograd", with_keyset=True)
        torch.library.register_fake(self.overload, self.fake, lib=LIBRARY)
        torch.library.register_vmap(self.overload, self._batch, lib=LIBRARY)

    def compute(self, *arguments: Any) -> Any:
        raise NotImplementedError

    def compute_eagerly(self, *arguments: Any) -> tuple[Any, Callable[..., Any] | None]:
        """The result, and perhaps a shorter way to the gradients from the saved tensors and the result's gradient.

        For a GPU, torch runs the backward pass in a thread that has just woken up, where Python is much slower.
        """
        return self.compute(*arguments), None

    def fake(self, *arguments: Any) -> Any:
        """The results, not yet filled in."""
        raise NotImplementedError

    def saved(self, operands: Sequence[Any], result: Any) -> Sequence[Any]:
        """The tensors that gradients() needs."""
        return operands

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        """One for each operand whose Form is `wanted`. torch sums it over a batch that the operand lacks."""
        raise NotImplementedError

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        raise NotImplementedError

    def composed(self, *arguments: Any) -> Any:
        """The same results from other operators, which carry the derivatives."""
        raise NotImplementedError

    def batched(self, size: int, dimensions: Sequence[Any], operands: Sequence[Any], rest: Sequence[Any]) -> Any:
        """The results, and the dimension in which they have vmap's batch."""
        raise NotImplementedError

    def __call__(self, *arguments: Any) -> Any:
        return self.overload(*arguments) if torch.compiler.is_dynamo_compiling() else self._run(arguments)

    @uncompiled
    def _run(self, arguments: Sequence[Any]) -> Any:
        """Two trips through the dispatcher take longer than a small product, so plain eager calls go around it."""
        operands = arguments[: self.operands]
        if not is_plain_eager(torch, arguments[: self.operands + 1]):
            return self.overload(*arguments)
        if not _carry_derivatives(operands):
            return self.compute(*arguments)
        if self.is_backward:
            return self.composed(*arguments)
        return GossamerOperator.apply(*operands, (self, arguments[self.operands :], None))

    def _differentiate(self, keys: Any, *arguments: Any) -> Any:
        def redispatch(*given: Any) -> Any:
            with torch._C._AutoDispatchBelowAutograd():
                return self.overload.redispatch(keys & torch._C._after_autograd_keyset, *given)

        def below(*given: Any) -> Any:
            # Both modes are off in forward(), but outer levels of torch.func need them.
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                return redispatch(*given)

        operands = arguments[: self.operands]
        if self.is_backward:
            return self.composed(*arguments) if _carry_derivatives(operands) else redispatch(*arguments)
        with enable_single_level_autograd_function():
            return GossamerOperator.apply(*operands, (self, arguments[self.operands :], below))

    def _batch(self, info: Any, dimensions: Sequence[Any], *arguments: Any) -> Any:
        count = self.operands
        result, dimension = self.batched(info.batch_size, dimensions[:count], arguments[:count], arguments[count:])
        return result, (dimension,) * len(result) if isinstance(result, tuple) else dimension


def is_plain(x: Tensor) -> bool:
    """Whether nothing but the backward pass can take an interest in an operation on x."""
    return not (forward_ad._current_level >= 0 or is_intercepted(torch) or is_wrapper(torch, x))


def _carry_derivatives(operands: Sequence[Any]) -> bool:
    if forward_ad._current_level >= 0:
        return True
    return torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in operands)


class GossamerOperator(_SingleLevelFunction):
    """Differentiates at one level of torch.func and leaves the rest to the dispatcher, as torch's own operators do.

    torch.library.register_autograd has no forward rule, and drops tangents in silence.
    """

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        *operands, (operator, rest, below) = arguments
        result, ctx.shortcut = (below(*operands, *rest), None) if below else operator.compute_eagerly(*operands, *rest)
        ctx.operator, ctx.rest = operator, rest
        ctx.wanted = [Form(x.ndim, x.dtype) if x is not None and x.requires_grad else None for x in operands]
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*operator.saved(operands, result))
        # Of two results, the second holds positions.
        ctx.has_positions = isinstance(result, tuple)
        positions = result[1:] if ctx.has_positions else ()
        ctx.mark_non_differentiable(*positions)
        ctx.save_for_forward(*operands, *positions)
        if not is_wrapper(torch, rest[0]):
            ctx.owner = _tensors.owners.get(rest[0].untyped_storage())  # It has the plans.
        return result

    @staticmethod
    @uncompiled
    def backward(ctx: Any, gradient: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return (None,) * (len(ctx.wanted) + 1)
        if ctx.shortcut and not torch.is_grad_enabled() and is_plain(gradient):
            return *ctx.shortcut(*ctx.saved_tensors, gradient), None
        return *ctx.operator.gradients(ctx.saved_tensors, ctx.rest, gradient, ctx.wanted), None

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
        with forward_ad._set_fwd_grad_enabled(True):
            operands = [None if x is None else torch._unpack_dual(x, 0)[0] for x in ctx.saved_tensors]
            tangent = ctx.operator.tangent(operands, ctx.rest, tangents[:-1])
        return (tangent, None) if ctx.has_positions else tangent
