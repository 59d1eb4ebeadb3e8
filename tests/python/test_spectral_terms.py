"""The terms of a spectral-element solver, against NumPy's einsum."""

import numpy as np
from warpnest import spectral

random = np.random.default_rng(3).standard_normal


def test_helmholtz_takes_stacked_components_and_coefficients_at_each_point(host):
    d, u, g, h1, mass = random((3, 3)), random((3, 4, 3, 3, 3)), random((6, 4, 3, 3, 3)), *random((2, 4, 3, 3, 3))
    dot = np.empty(())
    result = spectral.helmholtz(d, u, g, h1=h1, mass=mass, h2=2, dot=dot, context=host)
    expected = [spectral.laplacian(d, each, g * h1, mass=mass, mass_factor=2, context=host) for each in u]
    np.testing.assert_allclose(result, expected, atol=1e-12)
    np.testing.assert_allclose(dot, np.vdot(u, result))


def test_trilinear_elements_agree_with_the_geometry_of_their_points(host):
    nodes, weights = spectral.gll(4)
    d, shape = spectral.derivative_matrix(nodes), spectral.interpolation_matrix([-1, 1], nodes)
    corners = np.indices((2, 2, 2))[::-1, None] + 0.05 * random((3, 5, 2, 2, 2))
    points = np.einsum("ck,bj,ai,xekji->xecba", shape, shape, shape, corners)
    g, mass = spectral.geometry(d, points, weights, context=host)
    mesh, u = spectral.Trilinear(nodes, weights, corners), random(mass.shape)
    stored = spectral.helmholtz(d, u, g, mass=mass, context=host)
    np.testing.assert_allclose(spectral.helmholtz(d, u, mesh, h2=1, context=host), stored, atol=1e-12)
    np.testing.assert_allclose(spectral.diagonal(d, mesh, context=host), spectral.diagonal(d, g, context=host))

    listed = np.zeros_like(u)
    spectral.helmholtz(d, u, mesh, h2=1, elements=np.int32([3]), out=listed, context=host)
    np.testing.assert_allclose(listed, stored * (np.arange(5) == 3)[:, None, None, None], atol=1e-12)


def test_advection_is_its_formula(host):
    j, d, u, c = random((4, 3)), random((4, 4)), random((2, 3, 3, 3)), random((3, 2, 4, 4, 4))
    fine = np.einsum("ck,bj,ai,ekji->ecba", j, j, j, u)
    product = sum(c[axis] * np.moveaxis(np.tensordot(d, fine, (1, 3 - axis)), 0, 3 - axis) for axis in range(3))
    expected = np.einsum("ck,bj,ai,ecba->ekji", j, j, j, product)
    np.testing.assert_allclose(spectral.advect(j, d, u, c, context=host), expected, atol=1e-11)
