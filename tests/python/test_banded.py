"""solve_banded against LAPACK, through NumPy's dense solve."""

import numpy as np
import pytest
import warpnest


def dense(diagonals, lower, periodic):
    n = diagonals.shape[-1]
    matrices = np.zeros((*diagonals.shape[1:], n), diagonals.dtype)
    for d, row in np.ndindex(len(diagonals), n):
        column = row + d - lower
        if periodic or 0 <= column < n:
            matrices[..., row, column % n] += diagonals[d, ..., row]
    return matrices


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize(("lower", "upper"), [(1, 1), (2, 2), (2, 1), (8, 8)])
def test_random_systems_have_a_residual_as_small_as_lapacks(host, dtype, periodic, lower, upper):
    values = np.random.default_rng(lower).standard_normal((2, lower + upper + 2, 40, 12))
    *diagonals, b = (values[0] + 1j * values[1] if np.iscomplexobj(dtype()) else values[0]).astype(dtype)
    x = warpnest.solve_banded(diagonals, b, lower=lower, periodic=periodic, context=host)
    matrices = dense(np.array(diagonals), lower, periodic)

    def backward_error(solution):
        residual = matrices.astype(np.clongdouble) @ solution[..., None] - b[..., None]
        return (np.abs(residual).max((1, 2)) / np.abs(matrices).sum(2).max(1) / np.abs(solution).max(1)).max()

    # Rounding the exact solution alone may leave half an epsilon.
    lapacks = backward_error(np.linalg.solve(matrices, b[..., None])[..., 0])
    assert backward_error(x) <= max(lapacks, np.finfo(dtype).eps / 2)


def test_stacked_diagonals_broadcast_along_a_slow_axis_and_a_singular_line_gets_a_status(host):
    diagonals = np.array([[[-1.0, -1.0]], [[2.0, 1.0]], [[-1.0, -1.0]]])
    b, status = np.ones((2, 2)), np.empty(2, np.int32)
    assert warpnest.solve_banded(diagonals, b, axis=0, status=status, out=b, context=host) is b
    np.testing.assert_array_equal(b, [[1, np.nan], [1, np.nan]])
    np.testing.assert_array_equal(status, [0, 2])
