"""Banded solves along the lines of a grid."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._arguments import Array, SupportsDLPack, axis_number, of_class, shape_of
from ._context import Context, Handle, native_of
from ._errors import ArgumentError

_lines = _core.Operation("lines")
_banded = _core.Operation("banded")


class LineOperator(Handle):
    """Turns a line b into `gamma.T @ inv(L @ L.T) @ gamma @ b`. It copies its arrays, from the host or the GPU.

    `band[m, d]` is `L[m, m - d]`. With `positive_definite`, it is the lower half of `L @ L.T` itself, which is then
    factored. `gamma` is dense, and the identity by default. For an operator for each variable, give a sequence of bands,
    or a leading axis, and as many of `gamma`.
    """

    def __init__(
        self,
        band: SupportsDLPack | Sequence[SupportsDLPack],
        gamma: SupportsDLPack | Sequence[SupportsDLPack | None] | None = None,
        *,
        positive_definite: bool = False,
        context: Context | None = None,
    ) -> None:
        super().__init__()
        bands = _matrices("band", band)
        gammas = (None,) * len(bands) if gamma is None else _matrices("gamma", gamma)
        if len(gammas) != len(bands):
            raise ArgumentError(f"line operator: there are {len(bands)} bands, but {len(gammas)} of gamma")
        self._native = _core.Constant.line_operator(native_of("lines", context), bands, gammas, positive_definite)


def _matrices(name: str, given: Any) -> tuple[object, ...]:
    is_several = isinstance(given, list | tuple) or len(shape_of("line operator", name, given)) == 3
    return tuple(given) if is_several else (given,)


def solve_lines(
    sweeps: Sequence[tuple[LineOperator, int]],
    x: Array,
    /,
    *,
    variable_axis: int | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """Applies each operator along its axis of `x`, in their order. `out` may be `x`.

    An operator with a system for each variable needs the `variable_axis`.

    >>> band = np.array([[2.0, 0.0], [2.0, 1.0]])  # The matrix [[2, 1], [1, 2]].
    >>> operator = warpnest.LineOperator(band, positive_definite=True, context=host)
    >>> warpnest.solve_lines([(operator, -1)], np.array([[3.0, 3.0], [4.0, 5.0]]), context=host)
    array([[1., 1.],
           [1., 2.]])
    """
    rank = len(shape_of("lines", "x", x))
    constants = tuple(
        of_class("lines", "a sweep's operator", operator, LineOperator)._native.along(axis_number("lines", axis, rank))
        for operator, axis in sweeps
    )
    variables = None if variable_axis is None else axis_number("lines", variable_axis, rank)
    result: Array = _lines(context, (x, out), (variables,), (), constants)
    return result


def solve_banded(
    diagonals: SupportsDLPack | Sequence[SupportsDLPack],
    b: Array,
    /,
    *,
    axis: int = -1,
    lower: int | None = None,
    periodic: bool = False,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """Solves `sum(diagonals[d][i] * x[i + d - lower]) = b[i]` on every line along `axis`, with a matrix for each.

    The diagonals run from the lowest to the highest, as a sequence or along a leading axis, and broadcast to the shape
    of `b`. Entry i of each belongs to row i, where SciPy's function of this name goes by columns. By default half of
    them lie below the main one. Entries beyond the ends of a line wrap round if it is `periodic`, and are otherwise
    never used. `out` may be `b`.

    A line whose matrix is singular or not finite gives NaN. `status` is an int32 array with the shape of `b` without
    `axis`, which gets LAPACK's `info` for each line, or -1 for a matrix that is not finite.

    >>> side, middle = np.array(-1.0), np.array([[2.0], [3.0]])
    >>> warpnest.solve_banded([side, middle, side], np.array([[1.0, 0.0, 1.0], [2.0, 1.0, 2.0]]), context=host)
    array([[1., 1., 1.],
           [1., 1., 1.]])
    """
    along = axis_number("banded", axis, len(shape_of("banded", "b", b)))
    result: Array = _banded(context, (diagonals, b, out, status), (along, lower, bool(periodic)))
    return result
