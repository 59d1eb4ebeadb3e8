"""Element-wise updates in place."""

from typing import NamedTuple

from . import _core
from ._arguments import Array, Factor, SupportsDLPack, of_class
from ._context import Context
from ._errors import ArgumentError

_fill = _core.Operation("fill")
_axpby = _core.Operation("axpby")
_update = _core.Operation("update")
_MOST_STEPS = 4


def fill(out: Array, /, value: Factor, *, context: Context | None = None) -> Array:
    """Sets every element of `out`, and returns it.

    >>> warpnest.fill(np.empty(2), 1.5, context=host)
    array([1.5, 1.5])
    """
    result: Array = _fill(context, (out,), (), (value,))
    return result


def axpby(
    x: SupportsDLPack, /, out: Array, *, alpha: Factor = 1, beta: Factor = 1, context: Context | None = None
) -> Array:
    """`out = alpha * x + beta * out`. The two may have different real types, or different complex ones.

    >>> warpnest.axpby(np.ones(2, np.float32), np.arange(2.0), alpha=2, context=host)
    array([2., 3.])
    """
    result: Array = _axpby(context, (x, out), (), (alpha, beta))
    return result


class Step(NamedTuple):
    """One step of `update`: `y = alpha * factor * x + beta * y`, element by element."""

    x: SupportsDLPack
    y: SupportsDLPack
    alpha: Factor = 1
    beta: Factor = 1
    factor: SupportsDLPack | None = None


def update(
    *steps: Step,
    dot: SupportsDLPack | None = None,
    weight: SupportsDLPack | None = None,
    partner: SupportsDLPack | None = None,
    context: Context | None = None,
) -> None:
    """Up to four steps in one pass over memory. Each sees the results of those before it.

    `dot`, an array of one element, gets the sum of `weight * partner * y` for the y of the last step. By default the
    weight is 1, and the partner is that y.

    >>> r, r_r = np.array([3.0, 5.0]), np.empty(())
    >>> warpnest.update(warpnest.Step(np.ones(2), r, alpha=-1), dot=r_r, context=host)
    >>> r, r_r
    (array([2., 4.]), array(20.))
    """
    if not 1 <= len(steps) <= _MOST_STEPS:
        raise ArgumentError(f"update: {len(steps)} steps came, but it takes from 1 to {_MOST_STEPS}")
    arrays: list[object] = []
    factors: list[object] = []
    for step in steps:
        of_class("update", "a step", step, Step)
        arrays += step.x, step.factor, step.y
        factors += step.alpha, step.beta
    arrays += [None] * (3 * _MOST_STEPS - len(arrays))
    _update(context, (*arrays, weight, partner, dot), (), tuple(factors))
