"""Hands a call on tensors that require a gradient to its PyTorch operator."""

from collections.abc import Callable
from typing import Any

from ._context import Context
from ._errors import GradientError


def differentiable(
    refusal: GradientError, name: str, context: object, out: object, alpha: Any, beta: Any
) -> Callable[..., Any]:
    """The function of that name in warpnest.torch. Raises `refusal` for a call that accumulates or that runs a plan."""
    if out is not None or not isinstance(context, Context | None) or not (isinstance(beta, int | float) and beta == 0):
        raise refusal
    from . import torch as operators

    def call(*arguments: object, **options: object) -> Any:
        result = getattr(operators, name)(*arguments, **options, context=context)
        return result if isinstance(alpha, int | float) and alpha == 1 else operators.scaled(name, alpha, result)

    return call
