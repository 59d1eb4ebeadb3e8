"""Reads the results of warpnest-bench, and sorts them into the families and groups that the manual reports."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "benchmarks/results"

# A problem with a shorter roofline time may stay in the L2 cache, and its launch is much of its time.
LARGE_MICROSECONDS = 30

# A headline compares with the first of these that was timed.
PEERS = {
    "cub": "CUB",
    "cublas": "cuBLAS",
    "cufft": "cuFFT pipeline",
    "cudnn": "cuDNN",
    "cusparse": "cuSPARSE",
    "cutensor": "cuTENSOR",
    "nvidia": "cuBLAS or cuSOLVER",
    "torch": "torch.einsum",
    "sparse": "loop without zeros",
    "loop": "plain loop",
}

# Each of these is a single group, which has a row among the headlines if it has results.
UNGROUPED_FAMILIES = {
    "banded": "Banded solves with a matrix for each line",
    "gather_scatter": "Gather-scatter",
    "update": "Fused updates",
    "terms": "The terms of a spectral-element solver",
    "samples": "Field sums on batches of samples",
}


@dataclass(frozen=True)
class Result:
    problem: str
    microseconds: float  # NaN if the result was wrong.
    roofline_microseconds: float
    peers: dict[str, float]
    chosen_by: str

    def word(self, key: str) -> str:
        """The value of a key of the problem line, or an empty string."""
        return next((word.partition("=")[2] for word in self.problem.split() if word.startswith(f"{key}=")), "")

    def number(self, key: str) -> float:
        return float(self.word(key) or 1)

    @property
    def grid(self) -> list[float]:
        return [float(extent) for extent in self.word("grid").split("x")]

    @property
    def share(self) -> float:
        return self.roofline_microseconds / self.microseconds

    @property
    def is_large(self) -> bool:
        return self.roofline_microseconds >= LARGE_MICROSECONDS

    @property
    def family(self) -> str:
        operation = self.problem.split()[0]
        if operation == "spectral":
            is_basic = self.word("op") in ("sum", "gradient", "laplacian", "interpolate")
            keys = {word.partition("=")[0] for word in self.problem.split()[1:] if "_strides=" not in word}
            if not is_basic or keys - {"op", "type", "n", "q", "elements", "factors", "mass", "align"}:
                return "terms"
        return "samples" if self.word("samples") else operation

    def speedup(self, peer: str) -> float:
        return self.peers[peer] / self.microseconds


def read(file: Path) -> list[Result]:
    return [
        Result(
            each["problem"],
            each["microseconds"] or math.nan,
            each["floor_microseconds"],
            {name: time for name, time in each["peers"].items() if time},
            each["chosen_by"],
        )
        for each in json.loads(file.read_text("utf-8"))["results"]
    ]


def bench_files(pattern: str) -> list[Path]:
    """Leaves out the exports of warpnest-tune, which have no ceilings."""
    return [file for file in sorted(FOLDER.glob(pattern)) if "ceilings" in json.loads(file.read_text("utf-8"))]


@cache
def h100_results() -> list[Result]:
    """With tuning tables and without."""
    return [result for file in bench_files("*-h100*.json") for result in read(file)]


def plotted_results() -> list[Result]:
    """One for each problem, from its workload if the sweep has it too."""
    files = sorted(bench_files("*-h100.json"), key=lambda file: file.name != "sweep-h100.json")
    return list({result.problem: result for file in files for result in read(file)}.values())


def plot_stamp() -> str:
    """Each plot stores this, so that a check can tell without matplotlib whether it is current."""
    return hashlib.sha256(repr(plotted_results()).encode()).hexdigest()


@dataclass(frozen=True)
class Group:
    family: str
    title: str
    wanted: Callable[[Result], object]
    headline: bool = False
    large_only: bool = True

    def has(self, result: Result) -> bool:
        return result.family == self.family and (result.is_large or not self.large_only) and bool(self.wanted(result))

    def among(self, results: Iterable[Result]) -> list[Result]:
        return [result for result in results if self.has(result)]


def is_small_square(result: Result, *types: str) -> bool:
    sizes = {result.number(key) for key in "mnk"}
    return result.word("type") in types and len(sizes) == 1 and 2 <= min(sizes) <= 64


def is_larger_product(result: Result, element: str) -> bool:
    is_strict = result.word("type") == element and not result.word("precision")
    return is_strict and max(result.number(key) for key in "mnk") > 64


def longest_line(result: Result) -> float:
    return max(result.grid[ord(axis) - ord("i")] for axis in result.word("axes"))


def is_eigenproblem(result: Result) -> bool:
    return result.word("op").startswith("eig")


GROUPS = {
    "small-gemm": Group(
        "gemm", "Batched GEMM, square, sizes 2 to 64, FP32 and FP64", lambda r: is_small_square(r, "f32", "f64"), True
    ),
    "complex-gemm": Group("gemm", "The same, complex", lambda r: is_small_square(r, "c64", "c128"), True),
    "16-bit-gemm": Group("gemm", "The same, 16-bit", lambda r: is_small_square(r, "f16", "bf16"), True),
    "unequal-gemm": Group("gemm", "GEMM on batches of unequal sizes", lambda r: r.word("sizes"), True),
    "pointers": Group("gemm", "Batches by pointers", lambda r: r.word("pointers")),
    "larger-f32": Group("gemm", "FP32 with a size above 64", lambda r: is_larger_product(r, "f32")),
    "larger-f64": Group("gemm", "FP64 with a size above 64", lambda r: is_larger_product(r, "f64")),
    "tf32x3": Group("gemm", "`precision=tf32x3`", lambda r: r.word("precision") == "tf32x3"),
    "tf32": Group("gemm", "`precision=tf32`", lambda r: r.word("precision") == "tf32"),
    "whole-arrays": Group(
        "reduce",
        "Dot product, sum, norm or extremum of an array",
        lambda r: not any(map(r.word, ("rows", "shape", "segments"))),
        True,
    ),
    "reproducible": Group("reduce", "Those of them that are reproducible", lambda r: r.word("reproducible")),
    "rows": Group("reduce", "Sums along rows or columns", lambda r: r.word("rows"), True),
    "segments": Group("reduce", "Sums of segments", lambda r: r.word("segments")),
    "contractions": Group("contract", "Einstein sums and permutations", lambda r: True, True),
    "factors": Group(
        "linalg",
        "LU, Cholesky, solves and inverses, up to 32 rows",
        lambda r: not is_eigenproblem(r) and r.number("n") <= 32,
        True,
    ),
    "larger-factors": Group(
        "linalg", "The same, above 32 rows", lambda r: not is_eigenproblem(r) and r.number("n") > 32
    ),
    "eigenproblems": Group("linalg", "Symmetric eigenproblems", is_eigenproblem, True),
    "elements": Group("spectral", "Spectral elements, up to 16 points a side", lambda r: r.number("n") <= 16, True),
    "large-elements": Group("spectral", "The same, above 16 points", lambda r: r.number("n") > 16),
    "lines": Group("lines", "Line solves, under 1000 points a line", lambda r: longest_line(r) < 1000, True),
    "long-lines": Group("lines", "The same, from 1000 points", lambda r: longest_line(r) >= 1000),
    "field-sums": Group("field", "Field sums, on grids of any size", lambda r: True, True, large_only=False),
    "convolutions": Group("conv", "3×3 convolutions in FP32", lambda r: True, True),
} | {
    family: Group(family, title, lambda r: True, True, large_only=family != "samples")
    for family, title in UNGROUPED_FAMILIES.items()
}
