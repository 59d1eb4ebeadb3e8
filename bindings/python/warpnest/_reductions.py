"""Reductions, with NumPy's `axis` and `keepdims`."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

from . import _core
from ._arguments import Array, axis_number, shape_of
from ._context import Context
from ._errors import ArgumentError
from ._libraries import library_of

Axis = SupportsIndex | Sequence[SupportsIndex] | None

_RENAMED = {"vdot": "dot", "norm": "norm2"}
_OPERATIONS = {
    name: _core.Operation("reduce", _RENAMED.get(name, name))
    for name in ("sum", "vdot", "weighted_dot", "norm", "min", "max", "max_abs", "argmin", "argmax")
}


def _reduce(
    name: str,
    inputs: tuple[object, ...],
    axis: Axis,
    keepdims: bool,
    segments: object,
    reproducible: bool,
    out: object,
    context: object,
) -> Any:
    shape = shape_of(name, "x", inputs[0])
    mask = None if axis is None else _mask_of(name, axis, len(shape))
    extents = None
    if segments is None and (keepdims or 0 in shape):
        reduced = [mask is None or mask >> number & 1 for number in range(len(shape))]
        if name in ("min", "max") and any(gone and extent == 0 for gone, extent in zip(reduced, shape, strict=True)):
            raise ArgumentError(f"{name}: x is {tuple(shape)}, so there is no element to give")
        if keepdims:
            extents = [1 if gone else extent for gone, extent in zip(reduced, shape, strict=True)]
    operands = (inputs if len(inputs) > 1 else inputs[0], segments, out)
    return _OPERATIONS[name](context, operands, (mask, int(reproducible)), (), (), "", extents)


def _mask_of(name: str, axis: SupportsIndex | Sequence[SupportsIndex], rank: int) -> int:
    mask = 0
    axes: Any = axis if isinstance(axis, tuple | list | range) else (axis,)
    for each in axes:
        bit = 1 << axis_number(name, each, rank)
        if mask & bit:
            raise ArgumentError(f"{name}: axis is {axis}, which has an axis twice")
        mask |= bit
    return mask


def sum(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    reproducible: bool = False,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The compensated sum over some axes, or over all.

    `segments` has the offsets at which the segments of a one-axis `x` start, and then the end of the last. With
    `reproducible`, the bits of the result depend on the terms alone. A 16-bit `x` may have a float32 `out`. An int32
    `x` is first copied to int64 if its own library would sum it in that, unless there is an `out`.

    >>> warpnest.sum(np.ones((2, 3)), axis=-1, keepdims=True, context=host)
    array([[3.],
           [3.]])
    >>> warpnest.sum(np.arange(5.0), segments=np.array([0, 2, 5]), context=host)
    array([1., 9.])
    """
    if out is None and (library := library_of(x)) is not None:
        x = library.summable(x)
    result: Array = _reduce("sum", (x,), axis, keepdims, segments, reproducible, out, context)
    return result


def vdot(
    x: Array,
    y: Array,
    /,
    axis: Axis = None,
    *,
    weights: Array | None = None,
    keepdims: bool = False,
    segments: Array | None = None,
    reproducible: bool = False,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The sum of `conj(x) * y`, times any `weights`. All have the same shape. The options are those of `sum`.

    >>> warpnest.vdot(np.array([1j, 2]), np.array([1j, 3]), context=host)
    array(7.+0.j)
    """
    name, inputs = ("vdot", (x, y)) if weights is None else ("weighted_dot", (x, y, weights))
    result: Array = _reduce(name, inputs, axis, keepdims, segments, reproducible, out, context)
    return result


def norm(
    x: Array,
    /,
    *,
    axis: Axis = None,
    keepdims: bool = False,
    segments: Array | None = None,
    reproducible: bool = False,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The Euclidean norm, which overflows only if its result does. The options are those of `sum`.

    >>> warpnest.norm(np.array([3.0, 4j]), context=host)
    array(5.)
    """
    result: Array = _reduce("norm", (x,), axis, keepdims, segments, reproducible, out, context)
    return result


def min(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The least value, or NaN if there is one. An empty segment gives infinity.

    >>> warpnest.min(np.array([[1, 5], [3, 2]]), axis=0, context=host)
    array([1, 2])
    """
    result: Array = _reduce("min", (x,), axis, keepdims, segments, False, out, context)
    return result


def max(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The greatest value, or NaN if there is one. An empty segment gives minus infinity.

    >>> warpnest.max(np.array([[1, 5], [3, 2]]), axis=0, context=host)
    array([3, 5])
    """
    result: Array = _reduce("max", (x,), axis, keepdims, segments, False, out, context)
    return result


def max_abs(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The greatest absolute value, or 0 if there are no elements.

    >>> warpnest.max_abs(np.array([1.0, -7.0]), context=host)
    array(7.)
    """
    result: Array = _reduce("max_abs", (x,), axis, keepdims, segments, False, out, context)
    return result


def argmin(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    out: Any = None,
    context: Context | None = None,
) -> Any:
    """The int64 index of the first least value or NaN, counted through the reduced axes in row-major order.

    >>> warpnest.argmin(np.array([[4.0, 5.0], [1.0, 2.0]]), context=host)
    array(2)
    """
    return _reduce("argmin", (x,), axis, keepdims, segments, False, out, context)


def argmax(
    x: Array,
    /,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    segments: Array | None = None,
    out: Any = None,
    context: Context | None = None,
) -> Any:
    """The int64 index of the first greatest value or NaN, counted through the reduced axes in row-major order.

    >>> warpnest.argmax(np.array([[4.0, 5.0], [2.0, 1.0]]), axis=1, context=host)
    array([1, 0])
    """
    return _reduce("argmax", (x,), axis, keepdims, segments, False, out, context)
