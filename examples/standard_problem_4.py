#!/usr/bin/env python3
"""muMAG's standard problem 4 with its first field: plots the mean magnetisation of a permalloy film as it reverses.

It needs CuPy, or with --reference only NumPy, and matplotlib for the plot. standard_problem_4.cu is its twin in C++.
"""

import argparse
import math
import sys
from typing import Any, NamedTuple

import numpy
import warpnest
from numpy.typing import NDArray

# In SI units, with fields in tesla.
SATURATION, EXCHANGE_STIFFNESS, GYROMAGNETIC_RATIO, MU0 = 8e5, 1.3e-11, 1.7595e11, 4e-7 * math.pi
# The published results for 128 x 32 cells.
RELAXED, CROSSING_PICOSECONDS = (0.96697, 0.12527, 0), 138.6


class Resolution(NamedTuple):
    """A grid, a time step at which its shortest spin waves are stable, and how far its results may be off."""

    columns: int
    rows: int
    picoseconds: float
    mean_tolerance: float
    crossing_tolerance: float


FINE, COARSE = Resolution(128, 32, 0.5, 1e-4, 0.5), Resolution(32, 8, 5, 1e-2, 3)


def reversal(xp: Any, context: warpnest.Context, grid: Resolution) -> NDArray[numpy.float64]:
    """The mean magnetisation at each step of the first nanosecond in the field. `xp` is CuPy or NumPy."""
    dx, dy = 500e-9 / grid.columns, 125e-9 / grid.rows
    tables = warpnest.FieldTables.demag((grid.columns, grid.rows, 1), (dx, dy, 3e-9), context=context)
    steps = round(1000 / grid.picoseconds)

    def unit(m: Any) -> Any:
        return m / xp.linalg.norm(m, axis=0)

    def change(m: Any, applied: Any, damping: float) -> Any:
        # The field's part along m has no torque, so the Laplacian needs no centre.
        wide = xp.pad(m, ((0, 0), (1, 1), (1, 1)), mode="edge")
        neighbours = (wide[:, 1:-1, 2:] + wide[:, 1:-1, :-2]) / dx**2 + (wide[:, 2:, 1:-1] + wide[:, :-2, 1:-1]) / dy**2
        field = applied + 2 * EXCHANGE_STIFFNESS / SATURATION * neighbours
        warpnest.field_sum(tables, m, out=field, alpha=-MU0 * SATURATION, beta=1, context=context)
        torque = xp.cross(m, field, axis=0)
        rate = -GYROMAGNETIC_RATIO / (1 + damping**2) * (torque + damping * xp.cross(m, torque, axis=0))
        return grid.picoseconds * 1e-12 * rate

    def step(m: Any, applied: Any, damping: float) -> Any:
        """By the classical Runge-Kutta method."""
        k1 = change(m, applied, damping)
        k2 = change(unit(m + k1 / 2), applied, damping)
        k3 = change(unit(m + k2 / 2), applied, damping)
        k4 = change(unit(m + k3), applied, damping)
        return unit(m + (k1 + 2 * k2 + 2 * k3 + k4) / 6)

    def uniform(*vector: float) -> Any:
        return xp.asarray(vector).reshape(3, 1, 1) * xp.ones((grid.rows, grid.columns))

    m = unit(uniform(1, 0.1, 0))
    for _ in range(steps):  # Near the critical damping, the film relaxes to its S state in a nanosecond.
        m = step(m, 0, damping=0.2)
    means, applied = [m.mean(axis=(1, 2)).tolist()], uniform(-24.6e-3, 4.3e-3, 0)
    for _ in range(steps):
        m = step(m, applied, damping=0.02)
        means.append(m.mean(axis=(1, 2)).tolist())
    return numpy.array(means)


def plot(picoseconds: NDArray[numpy.float64], means: NDArray[numpy.float64], path: str) -> None:
    from matplotlib import pyplot  # type: ignore[import-not-found]

    figure, axes = pyplot.subplots()
    axes.plot(picoseconds, means, label=["$m_x$", "$m_y$", "$m_z$"])
    axes.set(title="Standard problem 4, field 1", xlabel="Time (ps)", ylabel="Mean magnetisation")
    axes.legend()
    figure.savefig(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", help="the file to draw the plot in, such as reversal.png")
    parser.add_argument("--reference", action="store_true", help="run a coarse grid on the host")
    arguments = parser.parse_args()
    if arguments.reference:
        grid, means = COARSE, reversal(numpy, warpnest.Context.reference(), COARSE)
    else:
        import cupy

        grid, means = FINE, reversal(cupy, warpnest.Context.default(), FINE)

    picoseconds = grid.picoseconds * numpy.arange(len(means), dtype=numpy.float64)
    after = int(numpy.argmax(means[:, 0] <= 0))
    crossing = numpy.interp(0, means[[after, after - 1], 0], picoseconds[[after, after - 1]]) if after else math.nan
    print(f"The relaxed mean is {means[0].round(5)}, and should be within {grid.mean_tolerance} of {RELAXED}.")
    print(
        f"The mean mx crosses zero at {crossing:.1f} ps, and should within {grid.crossing_tolerance} of {CROSSING_PICOSECONDS}."
    )
    if arguments.picture:
        plot(picoseconds, means, arguments.picture)
    is_relaxed = numpy.abs(means[0] - RELAXED).max() < grid.mean_tolerance
    return 0 if is_relaxed and abs(crossing - CROSSING_PICOSECONDS) < grid.crossing_tolerance else 1


if __name__ == "__main__":
    sys.exit(main())
