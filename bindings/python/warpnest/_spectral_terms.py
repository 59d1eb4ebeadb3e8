"""The terms of a spectral-element solver's equations, which `warpnest.spectral` exports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _core
from ._arguments import Array, Factor, SupportsDLPack, shape_of
from ._context import Context
from ._errors import ArgumentError

_NAMES = ("helmholtz", "diagonal", "geometry", "advect", "sum_2d", "gradient_2d", "laplacian_2d", "interpolate_2d")
_OPERATIONS = {name: _core.Operation("spectral", name) for name in _NAMES}

Fields = SupportsDLPack | Sequence[SupportsDLPack]


class Trilinear(NamedTuple):
    """Elements whose geometric factors and mass follow from their corners.

    `nodes` and `weights` are those of the points along an axis. `corners` has x, y and z, each (element, 2, 2, 2), as a
    sequence or along its first axis.

    >>> cube = warpnest.spectral.Trilinear(*warpnest.spectral.gll(2), 2.0 * np.indices((2, 2, 2))[::-1, None])
    >>> warpnest.spectral.diagonal(np.zeros((2, 2)), cube, h2=1, context=host)[0, 0, 0]
    array([1., 1.])
    """

    nodes: SupportsDLPack
    weights: SupportsDLPack
    corners: Fields


def _components(name: str, fields: object) -> object:
    """One field becomes a list of one. Several are already a sequence, or an array with a leading axis."""
    is_one = (
        fields is not None and not isinstance(fields, list | tuple) and len(shape_of("spectral", name, fields)) != 5
    )
    return (fields,) if is_one else fields


def _split(name: str, coefficient: object) -> tuple[object, object]:
    """A coefficient as a scalar factor and a field, which is None for a constant."""
    is_field = hasattr(coefficient, "__dlpack__") and len(shape_of("spectral", name, coefficient)) > 1
    return (1, coefficient) if is_field else (1 if coefficient is None else coefficient, None)


def _with_coefficients(
    name: str,
    first: tuple[object, ...],
    g: object,
    terms: tuple[object, ...],
    elements: object,
    outputs: tuple[object, ...],
    context: object,
) -> Any:
    h1, mass, h2, alpha, beta = terms
    if elements is not None and outputs[0] is None:
        raise ArgumentError(
            f"spectral {name}: a list of elements leaves the others of out as they are, but no out came"
        )
    shape = ((), *g) if isinstance(g, Trilinear) else (g, None, None, ())
    (h1_scalar, h1_field), (h2_scalar, h2_field) = _split("h1", h1), _split("h2", h2)
    operands = (*first, *shape, h1_field, mass, h2_field, elements, *outputs)
    return _OPERATIONS[name](context, operands, (h2 is not None,), (alpha, beta, h1_scalar, h2_scalar))


def helmholtz(
    d: Array,
    u: Array | Sequence[Array],
    g: Fields | Trilinear,
    /,
    *,
    h1: Factor = 1,
    mass: SupportsDLPack | None = None,
    h2: Factor | None = None,
    elements: SupportsDLPack | None = None,
    dot: SupportsDLPack | None = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    out: Array | Sequence[Array] | None = None,
    context: Context | None = None,
) -> Array:
    """The Helmholtz operator, `D.T @ (h1 * G) @ D @ u + h2 * mass * u`, on one field or up to three components.

    `g` is the six factors of `laplacian`, or a `Trilinear`, which has its own mass. `h1` and `h2` are numbers or
    fields, and either `mass` or `h2` adds the mass term. `elements` is an int32 array of the elements to work on. `dot` is
    an array of one number, which gets the sum of `u` times the result, before `alpha` and `beta`.

    >>> u = np.ones((1, 2, 2, 2))
    >>> warpnest.spectral.helmholtz(np.eye(2), u, [u] * 6, h1=2 * u, mass=u, h2=0.5, context=host)[0, 0, 0]
    array([18.5, 18.5])
    """
    first, outputs = (d, _components("u", u)), (_components("out", out), dot)
    result: Array = _with_coefficients("helmholtz", first, g, (h1, mass, h2, alpha, beta), elements, outputs, context)
    return result


def diagonal(
    d: Array,
    g: Fields | Trilinear,
    /,
    *,
    h1: Factor = 1,
    mass: SupportsDLPack | None = None,
    h2: Factor | None = None,
    elements: SupportsDLPack | None = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The diagonal of each element's `helmholtz`, for Jacobi's preconditioner.

    >>> warpnest.spectral.diagonal(np.eye(2), np.ones((6, 1, 2, 2, 2)), context=host)[0, 0, 0]
    array([9., 9.])
    """
    result: Array = _with_coefficients("diagonal", (d,), g, (h1, mass, h2, alpha, beta), elements, (out,), context)
    return result


def geometry(
    d: Array, coordinates: Fields, weights: Array, /, *, context: Context | None = None
) -> tuple[Array, Array]:
    """The six geometric factors and the mass, from the x, y and z of every point and the weights along an axis.

    They are NaN wherever the Jacobian's determinant is not positive.

    >>> nodes, weights = warpnest.spectral.gll(2)
    >>> unit_cube = 1.0 * np.indices((2, 2, 2))[::-1, None]
    >>> g, mass = warpnest.spectral.geometry(warpnest.spectral.derivative_matrix(nodes), unit_cube, weights, context=host)
    >>> g[:, 0, 0, 0, 0], float(mass.sum())
    (array([0.5, 0. , 0. , 0.5, 0. , 0.5]), 1.0)
    """
    both = _OPERATIONS["geometry"](context, (d, coordinates, weights, None))
    # A call that only makes a plan has no result.
    results: tuple[Any, Any] = (None, None) if both is None else (both[:6], both[6])
    return results


def advect(
    interpolation: Array,
    d: Array,
    u: Array | Sequence[Array],
    c: Fields,
    /,
    *,
    alpha: Factor = 1,
    beta: Factor = 0,
    out: Array | Sequence[Array] | None = None,
    context: Context | None = None,
) -> Array:
    """Dealiased advection of one field or up to three components.

    `interpolation` is q x n, and takes `u` to the fine points. `d` is the derivative there, and `c` the three components
    of the convecting field there, already times the metric and the weights.

    >>> u = np.ones((1, 2, 2, 2))
    >>> warpnest.spectral.advect(np.eye(2), np.eye(2), u, [u, u, u], context=host)[0, 0, 0]
    array([3., 3.])
    """
    operands = (interpolation, d, _components("u", u), c, _components("out", out))
    result: Array = _OPERATIONS["advect"](context, operands, (), (alpha, beta))
    return result


def sum_2d(d: Array, u: Array, v: Array, /, *, out: Array | None = None, context: Context | None = None) -> Array:
    """The derivative of `u` along i, plus that of `v` along j, for fields of (element, j, i).

    >>> warpnest.spectral.sum_2d(np.eye(2), np.ones((1, 2, 2)), np.ones((1, 2, 2)), context=host)[0, 0]
    array([2., 2.])
    """
    result: Array = _OPERATIONS["sum_2d"](context, (d, (u, v), out))
    return result


def gradient_2d(
    d: Array, u: Array, /, *, out: Array | Sequence[Array] | None = None, context: Context | None = None
) -> Array:
    """The derivatives of a field of (element, j, i) along i and j, along a leading axis.

    >>> warpnest.spectral.gradient_2d(np.eye(2), np.ones((5, 2, 2)), context=host).shape
    (2, 5, 2, 2)
    """
    result: Array = _OPERATIONS["gradient_2d"](context, (d, u, out))
    return result


def laplacian_2d(
    d: Array, u: Array, g: Fields, /, *, out: Array | None = None, context: Context | None = None
) -> Array:
    """The Laplacian of a field of (element, j, i), with the factors rr, rs and ss.

    >>> warpnest.spectral.laplacian_2d(np.eye(2), np.ones((1, 2, 2)), np.ones((3, 1, 2, 2)), context=host)[0, 0]
    array([4., 4.])
    """
    result: Array = _OPERATIONS["laplacian_2d"](context, (d, u, g, out))
    return result


def interpolate_2d(matrix: Array, u: Array, /, *, out: Array | None = None, context: Context | None = None) -> Array:
    """Applies a q x n matrix along both axes of a field of (element, j, i).

    >>> warpnest.spectral.interpolate_2d(np.ones((3, 2)), np.ones((5, 2, 2)), context=host).shape
    (5, 3, 3)
    """
    result: Array = _OPERATIONS["interpolate_2d"](context, (matrix, u, out))
    return result
