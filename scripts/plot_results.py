#!/usr/bin/env python3
"""Draws docs/plots from benchmarks/results. It needs matplotlib."""

import math
from collections.abc import Callable
from typing import Any

from matplotlib import pyplot, ticker  # type: ignore[import-not-found]
from results import GROUPS, PEERS, ROOT, Result, is_eigenproblem, plot_stamp, plotted_results

OURS, VENDOR = "#0072b2", "#d55e00"
LOOPS = {"loop": "#999999", "sparse": "#555555"}
SERIES = [OURS, "#009e73", "#cc79a7", "#e69f00"]
RESULTS = plotted_results()

Panel = Callable[[Any], None]
Size = Callable[[Result], float]


def where(family: str, **words: str) -> list[Result]:
    """An empty value asks for lines without that key."""
    return [r for r in RESULTS if r.family == family and all(r.word(key) == value for key, value in words.items())]


def key(name: str) -> Size:
    return lambda result: result.number(name)


def points(result: Result) -> float:
    return math.prod(result.grid)


def curve(axes: Any, results: list[Result], size: Size, value: Size, **style: Any) -> None:
    """Where problems have the same size, it shows the least value."""
    sizes = sorted(set(map(size, results)))
    values = [min(value(result) for result in results if size(result) == each) for each in sizes]
    axes.plot(sizes, values, "o-", markersize=3.5, **style)


def size_axis(axes: Any, name: str) -> None:
    axes.set(xlabel=name, xscale="log")
    low, high = axes.get_xlim()
    if high < 1e4:
        axes.xaxis.set_major_locator(ticker.LogLocator(base=4 if high > 100 * low else 2))
        axes.xaxis.set_major_formatter(ticker.ScalarFormatter())
    axes.xaxis.set_minor_locator(ticker.NullLocator())


def roofline(title: str, results: list[Result], size_name: str, size: Size, *peers: str) -> Panel:
    def peer_share(peer: str) -> Size:
        return lambda result: result.roofline_microseconds / result.peers[peer]

    def draw(axes: Any) -> None:
        curve(axes, results, size, lambda result: result.share, color=OURS, label="warpnest", zorder=3)
        for peer in peers:
            timed = [result for result in results if peer in result.peers]
            curve(axes, timed, size, peer_share(peer), color=LOOPS.get(peer, VENDOR), label=PEERS[peer])
        axes.axhline(1, color="black", linewidth=0.6, linestyle=":")
        axes.set(title=title, ylabel="share of the roofline", ylim=(0, 1.36), yticks=[0, 0.25, 0.5, 0.75, 1])
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        size_axis(axes, size_name)
        axes.legend(loc="upper left", ncols=2, fontsize=9, frameon=False, columnspacing=1, labelspacing=0.2)

    return draw


def speedups(title: str, series: dict[str, list[Result]], size_name: str, size: Size, peer: str, name: str) -> Panel:
    def draw(axes: Any) -> None:
        for (label, results), colour in zip(series.items(), SERIES):
            timed = [result for result in results if peer in result.peers]
            curve(axes, timed, size, lambda result: result.speedup(peer), color=colour, label=label)
        axes.axhline(1, color=VENDOR)
        axes.text(0.02, 1.04, name, color=VENDOR, fontsize=9, va="bottom", transform=axes.get_yaxis_transform())
        top = 1.8 * axes.get_ylim()[1]
        axes.set(title=title, ylabel="speed-up", yscale="log")
        axes.set(yticks=[tick for tick in (1, 2, 5, 10, 20, 50, 100) if tick < top], ylim=(0.8, top))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}×"))
        axes.yaxis.set_minor_locator(ticker.NullLocator())
        size_axis(axes, size_name)
        axes.legend(loc="upper right", ncols=2, fontsize=9, frameon=False, columnspacing=1, labelspacing=0.2)

    return draw


def bars(title: str, results: list[Result], label: Callable[[Result], str], peer: str, name: str) -> Panel:
    def draw(axes: Any) -> None:
        timed = [result for result in results if peer in result.peers]
        drawn = axes.barh(range(len(timed)), [result.speedup(peer) for result in timed], color=OURS)
        axes.bar_label(drawn, fmt="{:.1f}×", padding=3, fontsize=8)
        axes.set_yticks(range(len(timed)), map(label, timed), fontsize=8)
        axes.axvline(1, color=VENDOR)
        axes.invert_yaxis()
        axes.margins(x=0.18, y=0.02)
        axes.set(title=title, xlabel=f"speed-up over {name}")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}×"))

    return draw


def is_nearly_square(result: Result) -> bool:
    sizes = [result.number(name) for name in "mnk"]
    return max(sizes) < 1.01 * min(sizes)


def gemm(title: str, element: str) -> Panel:
    strided = where("gemm", type=element, pointers="", precision="", sizes="")
    squares = [result for result in strided if result.is_large and result.peers and is_nearly_square(result)]
    return roofline(f"Batched GEMM, {title}", squares, "m = n = k", key("m"), "cublas", "loop")


def elements(title: str, op: str) -> Panel:
    results = [result for result in where("spectral", op=op, type="f64") if result.is_large]
    return roofline(f"Spectral {title}, FP64", results, "points along an element", key("n"), "loop")


def contractions(title: str, most: int) -> Panel:
    """At most this many, evenly spaced in rank from the best to the worst."""
    ranked = [result for result in GROUPS["contractions"].among(RESULTS) if "torch" in result.peers]
    ranked.sort(key=lambda result: -result.speedup("torch"))
    count = min(most, len(ranked))
    shown = [ranked[round(i * (len(ranked) - 1) / (count - 1))] for i in range(count)]
    return bars(title, shown, lambda result: result.word("spec"), "torch", "torch.einsum")


def by_type(results: list[Result]) -> dict[str, list[Result]]:
    return {f"FP{bits}": [result for result in results if result.word("type") == f"f{bits}"] for bits in (64, 32)}


def line_length(result: Result) -> float:
    return result.grid[ord(result.word("axis")) - ord("i")]


def banded_label(result: Result) -> str:
    kind = ", pentadiagonal" if result.word("lower") else ", with pivots" if result.word("values") else ""
    return f"{result.word('type')}, {line_length(result):,.0f} points along {result.word('axis')}{kind}"


def term_label(result: Result) -> str:
    notes = {"geometry": "trilinear", "dim": "2D", "coefficient": "coefficients", "dot": "dot"}
    words = [f"{result.word('type')} {result.word('op')}".strip(), f"n={result.word('n')}"]
    words += [note for name, note in notes.items() if result.word(name)]
    return ", ".join(words + (["3 fields"] if result.number("components") == 3 else []))


def samples_label(result: Result) -> str:
    return f"{result.word('samples')} of {result.word('grid')}x{result.word('layers')}".replace("x", "×")


def plots() -> dict[str, list[Panel]]:
    fp32, fp64 = gemm("FP32", "f32"), gemm("FP64", "f64")
    complex128, fp16 = gemm("complex FP64", "c128"), gemm("FP16", "f16")
    unequal = bars(
        "GEMM of unequal sizes",
        GROUPS["unequal-gemm"].among(RESULTS),
        lambda r: f"{r.word('type').replace('f', 'FP')}, sizes\n{r.word('sizes')}",
        "cublas",
        "cuBLAS's grouped call",
    )
    timed_rows = [result for result in where("reduce", op="sum", type="f64", along="fast") if result.peers]
    rows = roofline("Sums of rows, FP64", timed_rows, "length of a row", key("n"), "cub", "loop")
    calls = {"LU": "lu", "solve": "solve", "inverse": "inverse", "Cholesky": "cholesky"}
    by_call = {name: [r for r in where("linalg", op=op, type="f64") if r.is_large] for name, op in calls.items()}
    dense = speedups("Small dense problems, FP64", by_call, "rows", key("n"), "nvidia", "cuBLAS, cuSOLVER")
    lu = roofline("LU, FP64", by_call["LU"], "rows", key("n"), "nvidia")
    eigenproblems = by_type([result for result in where("linalg") if is_eigenproblem(result)])
    eigh = speedups("Symmetric eigenproblems", eigenproblems, "rows", key("n"), "nvidia", "cuSOLVER")
    laplacian = elements("Laplacian", "laplacian")
    timed_grids = [result for result in where("lines", type="f64", axes="kji", variables="7") if result.peers]
    lines = roofline("Line solves on three axes, FP64", timed_grids, "grid points", points, "sparse", "loop")
    one_layer = by_type(where("field", layers="1", tables=""))
    field = speedups("Field sums on one layer", one_layer, "cells", points, "cufft", "cuFFT pipeline")
    conv = bars(
        "VGG16's 3×3 convolutions",
        where("conv", batch="64", padding="", method=""),
        lambda r: f"{r.word('h')}², {r.word('c')}→{r.word('k')}",
        "cudnn",
        "cuDNN",
    )
    banded = bars("Banded solves", where("banded"), banded_label, "cusparse", "cuSPARSE")
    terms = bars("A spectral solver's terms", where("terms"), term_label, "loop", "plain loops")
    gathers = bars("Gather-scatter", where("gather_scatter"), term_label, "loop", "a plain loop")
    across = [r for r in where("banded", type="f64", lower="", values="") if r.word("axis") != "i" and r.peers]
    tridiagonal = roofline("Tridiagonal solves, FP64", across, "points of a line", line_length, "cusparse")
    samples = bars("Field sums of many samples", where("samples"), samples_label, "cufft", "a cuFFT pipeline")
    einsums = contractions("Einstein sums, best to worst", 9)
    return {
        "speed": [
            *(fp64, complex128, fp16, rows, laplacian, lines, tridiagonal, dense, eigh, field),
            *(unequal, einsums, conv, samples, gathers),
        ],
        "gemm": [fp32, fp64, gemm("complex FP32", "c64"), complex128, fp16, unequal],
        "reduce": [rows],
        "contract": [contractions("Einstein sums and permutations", 40)],
        "linalg": [lu, dense, eigh],
        "spectral": [elements("sum", "sum"), elements("gradient", "gradient"), laplacian],
        "solver": [terms, gathers],
        "banded": [banded],
        "lines": [lines],
        "field": [field],
        "conv": [conv],
    }


def main() -> None:
    folder = ROOT / "docs/plots"
    folder.mkdir(exist_ok=True)
    for name, panels in plots().items():
        columns = min(3, len(panels))
        rows = len(panels) // columns
        size = {"contract": (6, 5.5), "banded": (7, 3.6), "solver": (11, 3.6)}.get(
            name, (max(6, 4 * columns), 2.8 * rows)
        )
        figure, grid = pyplot.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
        for axes, draw in zip(grid.flat, panels, strict=True):
            draw(axes)
            axes.spines[["top", "right"]].set_visible(False)
        figure.get_layout_engine().set(hspace=0.08)
        figure.savefig(folder / f"{name}.png", dpi=100, metadata={"Comment": plot_stamp()})


if __name__ == "__main__":
    main()
