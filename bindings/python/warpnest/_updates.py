"""Element-wise updates in place."""

from . import _core
from ._arguments import Array, Factor, SupportsDLPack
from ._context import Context

_fill = _core.Operation("fill")
_axpby = _core.Operation("axpby")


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
