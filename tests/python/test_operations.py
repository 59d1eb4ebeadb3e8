"""The operations that NumPy has no function for, against their definitions."""

import itertools

import numpy as np
import pytest
import warpnest
from warpnest import spectral


def whole(*shape, dtype=np.float64):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def divergence(d, u, v, w):
    return np.einsum("il,ekjl->ekji", d, u) + np.einsum("jl,ekli->ekji", d, v) + np.einsum("kl,elji->ekji", d, w)


def test_the_spectral_operators_follow_their_sums(host):
    d, matrix, (u, v, w, mass), g = whole(3, 3), whole(4, 3), whole(4, 2, 3, 3, 3), whole(6, 2, 3, 3, 3)
    assert np.array_equal(spectral.sum(d, u, v, w, context=host), divergence(d, u, v, w))

    slopes = np.array([divergence(d, *(one * u for one in row)) for row in np.eye(3)])
    assert np.array_equal(spectral.gradient(d, u, context=host), slopes)
    out = np.empty_like(slopes)
    out[0] = spectral.gradient(d, u, out=[None, *out[1:]], context=host)[0]
    assert np.array_equal(out, slopes)

    fluxes = np.einsum("pq...,q...->p...", g[[[0, 1, 2], [1, 3, 4], [2, 4, 5]],], slopes)
    assert np.array_equal(spectral.laplacian(d, u, g, context=host), divergence(d.T, *fluxes))
    helmholtz = spectral.laplacian(d, u, list(g), mass=mass, mass_factor=2, context=host)
    assert np.array_equal(helmholtz, divergence(d.T, *fluxes) + 2 * mass * u)

    expected = np.einsum("ai,bj,ck,ekji->ecba", matrix, matrix, matrix, u)
    assert np.array_equal(spectral.interpolate(matrix, u, context=host), expected)


def test_each_variable_is_solved_with_its_own_operator_in_place(host):
    bands, gammas = np.abs(whole(2, 3, 2)) + [1, 0], whole(2, 3, 5)
    lower = [np.diag(band[:, 0]) + np.diag(band[1:, 1], -1) for band in bands]
    matrices = [gamma.T @ np.linalg.inv(one @ one.T) @ gamma for one, gamma in zip(lower, gammas)]
    x = whole(5, 4, 2)
    expected = np.einsum("vab,bjv->ajv", matrices, x)

    operator = warpnest.LineOperator(bands, gammas, context=host)
    assert warpnest.solve_lines([(operator, 0)], x, variable_axis=-1, out=x, context=host) is x
    np.testing.assert_allclose(x, expected, atol=1e-11)


def test_a_field_sum_adds_up_every_pair_of_cells(host):
    tables, m, scale = whole(9, 2, 3), whole(3, 2, 3), whole(2, 3)
    expected = np.zeros_like(m)
    for (j, i), (y, x) in itertools.product(np.ndindex(2, 3), repeat=2):
        weights = tables[:, abs(j - y), abs(i - x)].copy()
        weights[1] *= np.sign(i - x)
        expected[:, j, i] += weights.reshape(3, 3) @ m[:, y, x] * scale[y, x]

    weights = warpnest.FieldTables(tables, odd=[(0, 0, number == 1) for number in range(9)], context=host)
    assert np.array_equal(warpnest.field_sum(weights, m, scale=scale, context=host), expected)
    out = list(np.ones_like(m))
    warpnest.field_sum(weights, list(m), scale=scale, out=out, beta=1, context=host)
    assert np.array_equal(out, expected + 1)


@pytest.mark.parametrize("scale_shape", [(4, 2, 1, 3), (2, 1, 3)])
def test_each_sample_of_a_batch_has_its_own_field(host, scale_shape):
    tables, m, scale = whole(9, 2, 2, 1, 3), whole(4, 3, 2, 1, 3), whole(*scale_shape)
    weights = tables[:, :, :, 0][..., abs(np.arange(3)[:, None] - np.arange(3))].reshape(3, 3, 2, 2, 3, 3)
    expected = np.einsum("pqtsix,bqsjx,bsjx->pbtji", weights, m, np.broadcast_to(scale, (4, 2, 1, 3)))

    h = warpnest.field_sum(warpnest.FieldTables(tables, context=host), m.swapaxes(0, 1), scale=scale, context=host)
    assert np.array_equal(h, expected)
    scalar = warpnest.FieldTables(tables[:1], context=host)
    assert np.array_equal(
        warpnest.field_sum(scalar, m[:, 0], context=host), np.einsum("tsix,bsjx->btji", weights[0, 0], m[:, 0])
    )


@pytest.mark.parametrize("count", [1, 6, 9])
@pytest.mark.parametrize("shape", [(3, 4, 4), (2, 3, 4, 4)])
@pytest.mark.parametrize("wraps", [False, True])
def test_the_transposed_tables_give_the_adjoint(host, count, shape, wraps):
    options = {"odd": whole(count, 3) > 0, "periodic": (False, False, wraps), "context": host}
    tables = warpnest.FieldTables(whole(count, *shape), **options)
    x, y = whole(2, *([3] if count > 1 else []), 2, 3, 4)
    forward, back = warpnest.field_sum(tables, x, context=host), warpnest.field_sum(tables.transposed, y, context=host)
    assert np.vdot(forward, y) == np.vdot(x, back) != 0


@pytest.mark.parametrize("padding", [0, 1])
def test_a_convolution_is_the_direct_sum(host, padding):
    x, w = whole(2, 3, 5, 4, dtype=np.float32), whole(4, 3, 3, 3, dtype=np.float32)
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    expected = np.einsum("ncijrs,kcrs->nkij", np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3)), w)
    for weights in (w, warpnest.ConvFilter(w, context=host)):
        assert np.array_equal(warpnest.conv(x, weights, padding=padding, method="direct", context=host), expected)


def test_unequal_products_that_name_one_c_are_summed(host):
    a, b, c = whole(14) * 1j, whole(21) + 0j, np.ones(8, complex)
    batch = warpnest.UnequalBatch(
        2, 3, [3, 4], a_offsets=[0, 6], b_offsets=[0, 9], c_offsets=1, trans="Cn", context=host
    )
    total = a[:6].reshape(2, 3).conj() @ b[:9].reshape(3, 3).T + a[6:].reshape(2, 4).conj() @ b[9:].reshape(3, 4).T
    warpnest.matmul_unequal(batch, a, b, c, beta=2, context=host)
    assert c.tolist() == [1, *(total.ravel("F") + 2), 1]


def test_endless_films_of_unequal_thickness_have_a_factor_of_one(host):
    tables = warpnest.FieldTables.demag((2, 1, 2), periodic=(1, 1, 0), layers=[(0, 1), (1.5, 0.25)], context=host)
    h = warpnest.field_sum(tables, np.ones((3, 2, 1, 2)), context=host)
    np.testing.assert_allclose(h, np.broadcast_to([0, 0, 1], (2, 1, 2, 3)).T, atol=1e-8)
