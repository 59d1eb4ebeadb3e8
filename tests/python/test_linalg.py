import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as shapes
from warpnest import linalg

REAL = [np.float32, np.float64]
TYPES = st.sampled_from([*REAL, np.complex64, np.complex128])
BATCHES = shapes.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)


def random(shape, dtype):
    parts = np.random.default_rng(len(shape) + sum(shape)).uniform(-1, 1, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def regular(batch, n, dtype):
    """It needs pivots."""
    return random((*batch, n, n), dtype) + (n * np.eye(n)[::-1]).astype(dtype)


def assert_close(result, expected):
    tolerance = 100 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance, strict=True)


@given(
    TYPES,
    shapes.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3),
    st.integers(0, 6),
    st.integers(0, 3),
)
def test_solves_broadcast_as_numpy_does(host, dtype, batches, n, columns):
    a = regular(batches.input_shapes[0], n, dtype)
    b = random((*batches.input_shapes[1], n, columns) if columns else (n,), dtype)
    assert_close(linalg.solve(a, b, context=host), np.linalg.solve(a, b))
    assert_close(linalg.lu_solve(*linalg.lu_factor(a, context=host), b, context=host), np.linalg.solve(a, b))


@given(TYPES, BATCHES, st.integers(0, 6))
def test_inverses_and_determinants_agree_with_numpy(host, dtype, batch, n):
    a = regular(batch, n, dtype)
    assert_close(linalg.inv(a, context=host), np.linalg.inv(a))
    assert_close(linalg.det(a, context=host), np.linalg.det(a))
    for ours, theirs in zip(linalg.slogdet(a, context=host), np.linalg.slogdet(a), strict=True):
        assert_close(ours, theirs)


@given(TYPES, BATCHES, st.integers(0, 6), st.booleans())
def test_positive_definite_matrices_are_read_from_one_triangle(host, dtype, batch, n, upper):
    root, b = regular(batch, n, dtype), random((n, 2), dtype)
    a = root @ root.mT.conj()
    stored = np.where(np.tri(n, dtype=bool).T if upper else np.tri(n, dtype=bool), a, np.nan)
    factor = linalg.cholesky(stored, upper=upper, context=host)
    assert_close(factor, np.linalg.cholesky(a, upper=upper))
    assert_close(linalg.solve_spd(stored, b, upper=upper, context=host), np.linalg.solve(a, b))
    assert_close(linalg.cholesky_solve(factor, b, upper=upper, context=host), np.linalg.solve(a, b))


@given(st.sampled_from(REAL), BATCHES, st.integers(0, 7), st.sampled_from("LU"))
def test_eigenpairs_agree_with_numpy(host, dtype, batch, n, triangle):
    a = random((*batch, n, n), dtype)
    ours, theirs = linalg.eigh(a, triangle, context=host), np.linalg.eigh(a, triangle)
    assert_close(ours.eigenvalues, theirs.eigenvalues)
    assert_close(linalg.eigvalsh(a, triangle, context=host), theirs.eigenvalues)
    assert_close(*((vectors * values[..., None, :]) @ vectors.mT for values, vectors in (ours, theirs)))


def test_the_pivots_are_those_of_lapack(host, torch):
    for dtype in (np.float64, np.complex128):
        a = torch.from_numpy(random((50, 9, 9), dtype))
        torch.testing.assert_close(linalg.lu_factor(a, context=host), tuple(torch.linalg.lu_factor(a)))


@pytest.mark.parametrize(("spoilt", "info"), [(1.0, 2), (np.inf, -1), (np.nan, -1)])
def test_a_bad_matrix_gives_nan_and_spares_the_others(host, spoilt, info):
    a, status = np.array([np.eye(2), [[1, 1], [1, spoilt]]]), np.empty(2, np.int32)
    for function in (linalg.inv, linalg.cholesky):
        good, bad = function(a, status=status, context=host)
        assert np.array_equal(good, np.eye(2)) and np.isnan(bad).all() and status.tolist() == [0, info]
