"""All-pairs sums on a grid."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arguments import Array, Factor, SupportsDLPack, of_class, triple
from ._context import Context, Handle, native_of
from ._errors import ArgumentError, ArgumentTypeError, GradientError
from ._gradients import differentiable

_field = _core.Operation("field")


class FieldTables(Handle):
    """The weights of a field sum. It copies its arrays, from the host or the GPU.

    `tables` are nine (00, 01, 02, 10, ...), six symmetric ones (00, 01, 02, 11, 12, 22), or one for a scalar field, as
    a sequence or along a first axis. Each is indexed by the absolute offsets (row, column) or (layer, row, column), or
    by (target layer, source layer, row offset, column offset). `odd` says for each table along which of (layer, row,
    column) it changes sign with the offset. Along a `periodic` axis a source counts at its nearest image.
    """

    def __init__(
        self,
        tables: Iterable[SupportsDLPack],
        *,
        odd: Sequence[Sequence[bool]] = (),
        periodic: Sequence[bool] = (False, False, False),
        context: Context | None = None,
    ) -> None:
        arrays = tuple(tables)
        flags = [[bool(flag) for flag in triple("field tables", "an entry of odd", axes)] for axes in odd]
        wraps = [bool(flag) for flag in triple("field tables", "periodic", periodic)]
        self._adopt(_core.Constant.field_tables(native_of("field", context), arrays, flags, wraps), len(arrays) == 1)

    def _adopt(self, native: _core.Constant, is_scalar: bool) -> Self:
        super().__init__()
        self._native, self._is_scalar = native, is_scalar
        return self

    @classmethod
    def demag(
        cls,
        cells: Sequence[int],
        cell: Sequence[float] = (1, 1, 1),
        *,
        periodic: Sequence[bool] = (False, False, False),
        images: Sequence[int] = (0, 0, 0),
        layers: Iterable[Sequence[float]] = (),
        dtype: DTypeLike = "float64",
        context: Context | None = None,
    ) -> Self:
        """Newell's demagnetising tensor N, for a grid of `cells` along x, y and z that have the sides `cell`.

        The arrays of a field sum are then (component, z, y, x), and an `alpha` of -1 gives H = -N M. Along a
        `periodic` one of x, y and z, the tensor is summed over all images. A count of `images` sums that many on each
        side instead, as mumax3's SetPBC does. `layers` has the (bottom, thickness) of each cell along z, if they differ.

        >>> cube = warpnest.FieldTables.demag((1, 1, 1), context=host)
        >>> warpnest.field_sum(cube, np.full((3, 1, 1, 1), 3.0), alpha=-1, context=host).ravel().round(9)
        array([-1., -1., -1.])
        """
        name = numpy.dtype(dtype).name
        if name not in ("float32", "float64"):
            raise ArgumentTypeError(f"field tables: dtype is {name}, but must be float32 or float64")
        pairs = [list(layer) for layer in layers]
        if any(len(pair) != 2 for pair in pairs):
            raise ArgumentError("demag_tables: each of layers must be a (bottom, thickness)")
        native = _core.Constant.demag_tables(
            native_of("field", context),
            name == "float32",
            triple("demag_tables", "cells", cells),
            triple("demag_tables", "cell", cell),
            [bool(flag) for flag in triple("demag_tables", "periodic", periodic)],
            triple("demag_tables", "images", images),
            pairs,
        )
        return cls.__new__(cls)._adopt(native, False)

    @functools.cached_property
    def transposed(self) -> "FieldTables":
        """The tables of the transposed operator, which exchanges sources with targets. Making them waits for the GPU."""
        return FieldTables.__new__(FieldTables)._adopt(self._native.transposed_tables(), self._is_scalar)


def field_sum(
    tables: FieldTables,
    m: Array | Sequence[Array],
    /,
    *,
    scale: Array | None = None,
    out: Array | Sequence[Array] | None = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    context: Context | None = None,
) -> Array:
    """At each cell, `alpha` times the sum over all cells of `W(target - source) @ m(source) * scale(source)`.

    It adds `beta * out`. A grid is (row, column) or (layer, row, column). For a scalar field, `m` and the result are
    grids. Otherwise their first axis has the three components, and `m` and `out` may also be sequences of three grids.
    A batch of samples has (sample, layer, row, column) in place of each grid. They share a `scale` of one grid.

    >>> neighbours = warpnest.FieldTables([np.array([[0.0, 1.0, 0.0]])], context=host)
    >>> warpnest.field_sum(neighbours, np.array([[1.0, 2.0, 4.0]]), context=host)
    array([[2., 5., 2.]])
    """
    operands: tuple[object, ...] = (m, scale, out)
    if of_class("field", "tables", tables, FieldTables)._is_scalar:
        operands = (_as_one_component(m), scale, _as_one_component(out))
    result: Array
    try:
        result = _field(context, operands, (), (alpha, beta), (tables._native,))
    except GradientError as refusal:
        result = differentiable(refusal, "field_sum", context, out, alpha, beta)(tables, m, scale=scale)
    return result


def _as_one_component(given: Any) -> Any:
    return given if given is None or isinstance(given, list | tuple) else (given,)


def newell_tensor(offset: Sequence[int], cell: Sequence[float] = (1, 1, 1)) -> NDArray[numpy.float64]:
    """The 3 x 3 demagnetising tensor between two cells that are `offset` cells apart along x, y and z, on the host.

    >>> warpnest.newell_tensor((0, 0, 0)).diagonal().round(6)
    array([0.333333, 0.333333, 0.333333])
    """
    values = _core.newell_tensor(triple("newell_tensor", "offset", offset), triple("newell_tensor", "cell", cell))
    return numpy.reshape(values, (3, 3))
