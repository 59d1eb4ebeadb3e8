"""Hands a call on tensors that require a gradient to its PyTorch operator."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

from ._context import Context
from ._errors import GradientError


def differentiable(
    refusal: GradientError, name: str, context: object, out: object, alpha: Any, beta: Any
) -> Callable[..., Any]:
    """The function of that name in warpnest.torch. Raises `refusal` for a call that accumulates or that runs a plan."""
    if out is not None or not isinstance(context, Context | None) or not (_is_number(beta, 0)):
        raise refusal
    from . import torch as operators

    function = getattr(operators, name)
    if _is_number(alpha, 1):
        return functools.partial(function, context=context)
    return functools.partial(operators._scaled, function, alpha, context=context)


def _is_number(given: Any, value: int) -> bool:
    return isinstance(given, numbers.Complex) and complex(given) == value
