#!/usr/bin/env python3
"""Draws docs/speed.png from benchmarks/results. It needs matplotlib."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import pyplot, ticker  # type: ignore[import-not-found]

ROOT = Path(__file__).resolve().parent.parent
COLOURS = {"warpnest": "#0072b2", "loop": "#999999", "sparse": "#555555"}
VENDOR = "#d55e00"
NAMES = {
    "loop": "plain loop",
    "sparse": "loop without zeros",
    "cublas": "cuBLAS",
    "cub": "CUB",
    "cufft": "cuFFT pipeline",
    "cudnn": "cuDNN",
    "torch": "torch.einsum",
}

Words = dict[str, str]


@dataclass
class Panel:
    title: str
    workloads: list[str]
    size_name: str
    size: Callable[[Words], float]
    wanted: Callable[[Words], bool]
    peers: list[str]
    joined: bool = True


def number(key: str) -> Callable[[Words], float]:
    return lambda words: float(words[key])


def cells(words: Words) -> float:
    return math.prod(map(float, words["grid"].split("x"))) * float(words.get("layers", 1))


def is_square(kind: str) -> Callable[[Words], bool]:
    """At full precision, and with one layout for each size."""

    def wanted(w: Words) -> bool:
        m, n, k = (int(w[key]) for key in "mnk")
        is_usual = w["type"] == kind and "pointers" not in w and "precision" not in w
        return is_usual and max(m, n, k) < 1.01 * min(m, n, k) and (m > 64 or w.get("trans") == "tn")

    return wanted


PANELS = [
    Panel("Batched GEMM, FP32", ["gemm", "gemm-more"], "m = n = k", number("m"), is_square("f32"), ["cublas", "loop"]),
    Panel("Batched GEMM, FP64", ["gemm", "gemm-more"], "m = n = k", number("m"), is_square("f64"), ["cublas", "loop"]),
    Panel(
        "Sums of rows, FP64",
        ["reduce"],
        "length of a row",
        number("n"),
        lambda w: w.get("along") == "fast" and w["op"] == "sum",
        ["cub", "loop"],
    ),
    Panel(
        "Contractions",
        ["contract", "contract-more"],
        "least time, µs",
        number("floor"),
        lambda w: float(w["floor"]) > 1,
        ["torch", "loop"],
        False,
    ),
    Panel(
        "Spectral Laplacian, FP64",
        ["spectral", "spectral-more"],
        "points along an element",
        number("n"),
        lambda w: w["op"] == "laplacian" and w["type"] == "f64" and len(w) == 5 and float(w["floor"]) > 100,
        ["loop"],
    ),
    Panel("Line solves, three axes", ["lines"], "points", cells, lambda w: w["axes"] == "kji", ["sparse", "loop"]),
    Panel(
        "Field sums, one layer",
        ["field", "field-more"],
        "cells",
        cells,
        lambda w: w["layers"] == "1" and len(w) == 4,
        ["cufft", "loop"],
        False,
    ),
    Panel(
        "VGG16's 3×3 convolutions", ["conv"], "least time, µs", number("floor"), lambda w: "h" in w, ["cudnn"], False
    ),
]


def results_of(panel: Panel) -> list[tuple[float, dict[str, Any]]]:
    found = []
    for workload in panel.workloads:
        for result in json.loads((ROOT / f"benchmarks/results/{workload}-h100.json").read_text())["results"]:
            words = dict(word.split("=") for word in result["problem"].split()[1:])
            words["floor"] = str(result["floor_microseconds"])
            if panel.wanted(words):
                found.append((panel.size(words), result))
    return sorted(found, key=lambda each: each[0])


def draw(axes: Any, panel: Panel) -> None:
    results = results_of(panel)
    for layer, name in enumerate(["warpnest", *panel.peers]):
        points = []
        for size, result in results:
            time = result["microseconds"] if name == "warpnest" else result["peers"].get(name)
            if time:
                points.append((size, 100 * result["floor_microseconds"] / time))
        style = "o-" if panel.joined else "o"
        axes.plot(
            *zip(*points),
            style,
            markersize=4,
            color=COLOURS.get(name, VENDOR),
            label=NAMES.get(name, name),
            zorder=9 - layer,
        )
    axes.axhline(100, color="black", linewidth=0.6, linestyle=":")
    axes.set(title=panel.title, xlabel=panel.size_name, xscale="log", ylim=(0, 140), yticks=range(0, 101, 25))
    low, high = results[0][0], results[-1][0]
    if high < 1e4:
        axes.xaxis.set_major_locator(
            ticker.LogLocator(base=4 if high > 100 * low else 2, subs=(1, 1.5) if high < 8 * low else (1,))
        )
        axes.xaxis.set_major_formatter(ticker.ScalarFormatter())
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", ncols=2, fontsize=8, frameon=False, columnspacing=1)


def main() -> None:
    figure, grid = pyplot.subplots(2, 4, figsize=(13, 6), sharey=True, layout="constrained")
    for axes, panel in zip(grid.flat, PANELS):
        draw(axes, panel)
    figure.supylabel("% of an H100's limit")
    figure.savefig(ROOT / "docs/speed.png", dpi=110)


if __name__ == "__main__":
    main()
