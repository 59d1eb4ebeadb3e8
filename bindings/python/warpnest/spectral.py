"""The tensor-product operators of spectral elements, in float32 and float64.

A field is (element, k, j, i), with n points along each of the last three axes. `d[i, l]` is the weight of point l in
the derivative at point i.
"""

from collections.abc import Sequence

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Array, Factor
from ._context import Context
from ._errors import ArgumentError
from ._spectral_terms import (
    Trilinear,
    advect,
    diagonal,
    geometry,
    gradient_2d,
    helmholtz,
    interpolate_2d,
    laplacian_2d,
    sum_2d,
)

__all__ = [
    "Trilinear",
    "advect",
    "derivative_matrix",
    "diagonal",
    "gauss",
    "geometry",
    "gll",
    "gradient",
    "gradient_2d",
    "helmholtz",
    "interpolate",
    "interpolate_2d",
    "interpolation_matrix",
    "laplacian",
    "laplacian_2d",
    "sum",
    "sum_2d",
]

_sum = _core.Operation("spectral", "sum")
_gradient = _core.Operation("spectral", "gradient")
_laplacian = _core.Operation("spectral", "laplacian")
_interpolate = _core.Operation("spectral", "interpolate")


def sum(
    d: Array, u: Array, v: Array, w: Array, /, *, out: Array | None = None, context: Context | None = None
) -> Array:
    """The derivative of `u` along i, plus that of `v` along j, plus that of `w` along k.

    >>> u = np.ones((1, 2, 2, 2))
    >>> warpnest.spectral.sum(np.eye(2), u, u, u, context=host)[0, 0, 0]
    array([3., 3.])
    """
    result: Array = _sum(context, (d, u, v, w, out))
    return result


def gradient(
    d: Array, u: Array, /, *, out: Sequence[Array] | None = None, context: Context | None = None
) -> tuple[Array, Array, Array]:
    """The derivatives of `u` along i, j and k.

    >>> nodes, weights = warpnest.spectral.gll(3)
    >>> d, u = warpnest.spectral.derivative_matrix(nodes), np.broadcast_to(nodes**2, (1, 3, 3, 3))
    >>> ur, us, ut = warpnest.spectral.gradient(d, u, context=host)
    >>> ur[0, 0, 0]
    array([-2.,  0.,  2.])
    """
    if out is not None and len(out) != 3:
        raise ArgumentError(f"spectral gradient: out has length {len(out)}, but must be three arrays")
    results: tuple[Array, Array, Array] = _gradient(context, (d, u, *((None,) * 3 if out is None else out)))
    return results


def laplacian(
    d: Array,
    u: Array,
    g: Array | Sequence[Array],
    /,
    *,
    mass: Array | None = None,
    mass_factor: Factor = 1,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The gradient of `u`, times a symmetric matrix at each point, and then `sum` with `d` transposed.

    `g` has the matrix's rr, rs, rt, ss, st and tt, as six fields or along its first axis. With `mass`, it adds
    `mass_factor * mass * u`, which makes the Helmholtz operator.

    >>> u = np.ones((1, 2, 2, 2))
    >>> warpnest.spectral.laplacian(np.eye(2), u, [u] * 6, mass=u, mass_factor=0.5, context=host)[0, 0, 0]
    array([9.5, 9.5])
    """
    result: Array = _laplacian(context, (d, u, g, mass, out), (), (mass_factor,))
    return result


def interpolate(matrix: Array, u: Array, /, *, out: Array | None = None, context: Context | None = None) -> Array:
    """Applies a q x n matrix along all three axes, so that the result has q points along each.

    >>> warpnest.spectral.interpolate(np.ones((3, 2)), np.ones((5, 2, 2, 2)), context=host).shape
    (5, 3, 3, 3)
    """
    result: Array = _interpolate(context, (matrix, u, out))
    return result


def gll(n: int) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64]]:
    """The n Gauss-Lobatto-Legendre nodes on [-1, 1] and their weights, on the host.

    >>> warpnest.spectral.gll(2)
    (array([-1.,  1.]), array([1., 1.]))
    """
    return numpy.array(_core.gll_nodes(n)), numpy.array(_core.gll_weights(n))


def gauss(n: int) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64]]:
    """The n Gauss-Legendre nodes in (-1, 1) and their weights, on the host.

    >>> warpnest.spectral.gauss(1)
    (array([0.]), array([2.]))
    """
    return numpy.array(_core.gauss_nodes(n)), numpy.array(_core.gauss_weights(n))


def derivative_matrix(nodes: ArrayLike) -> NDArray[numpy.float64]:
    """The `d` that is exact for polynomials through these nodes, on the host.

    >>> warpnest.spectral.derivative_matrix([0, 2])
    array([[-0.5,  0.5],
           [-0.5,  0.5]])
    """
    points = _points(nodes)
    return numpy.reshape(_core.derivative_matrix(points), (len(points), len(points)))


def interpolation_matrix(nodes: ArrayLike, targets: ArrayLike) -> NDArray[numpy.float64]:
    """The matrix from a polynomial's values at `nodes` to those at `targets`, on the host.

    >>> warpnest.spectral.interpolation_matrix([0, 2], [0.5])
    array([[0.75, 0.25]])
    """
    sources, points = _points(nodes), _points(targets)
    return numpy.reshape(_core.interpolation_matrix(sources, points), (len(points), len(sources)))


def _points(given: ArrayLike) -> list[float]:
    return [float(point) for point in numpy.ravel(given)]
