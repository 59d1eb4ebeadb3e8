"""CUDA kernels for scientific loop nests, on CuPy, PyTorch and JAX arrays.

A function takes GPU arrays where they lie, enqueues its work on the current stream, and returns an array of the same
library. The examples in these docstrings need no GPU, since they use NumPy and the reference context:

>>> import numpy as np
>>> import warpnest
>>> host = warpnest.Context.reference()
>>> warpnest.einsum("i,i->", np.arange(3.0), np.arange(3.0), context=host)
array(5.)
"""

from . import _cuda_libraries as _cuda_libraries  # isort: skip
from . import _core, linalg, spectral
from ._arguments import Ratio
from ._context import Context
from ._conv import ConvFilter, conv
from ._errors import ArgumentError, ArgumentTypeError, Error, GradientError, OutOfMemoryError
from ._field import FieldTables, field_sum, newell_tensor
from ._gather_scatter import GlobalNumbering, gather_scatter, pack_shared, unpack_shared
from ._lines import LineOperator, solve_banded, solve_lines
from ._plans import Candidate, Plan, candidates, explain
from ._products import UnequalBatch, einsum, matmul, matmul_unequal
from ._reductions import argmax, argmin, max, max_abs, min, norm, sum, vdot
from ._tuning import tune
from ._updates import Step, axpby, fill, update

__version__ = _core.version

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Candidate",
    "Context",
    "ConvFilter",
    "Error",
    "FieldTables",
    "GlobalNumbering",
    "GradientError",
    "LineOperator",
    "OutOfMemoryError",
    "Plan",
    "Ratio",
    "Step",
    "UnequalBatch",
    "argmax",
    "argmin",
    "axpby",
    "candidates",
    "conv",
    "einsum",
    "explain",
    "field_sum",
    "fill",
    "gather_scatter",
    "linalg",
    "matmul",
    "matmul_unequal",
    "max",
    "max_abs",
    "min",
    "newell_tensor",
    "norm",
    "pack_shared",
    "solve_banded",
    "solve_lines",
    "spectral",
    "sum",
    "tune",
    "unpack_shared",
    "update",
    "vdot",
]
