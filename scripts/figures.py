#!/usr/bin/env python3
"""Writes the measured figures of benchmarks/results into the README and the manual.

A page asks for one with <!--figure NAME ARGUMENTS--> and <!--end-->, and this script fills in what lies between.
NAME is a function in FIGURES. The marker of a table has a line to itself.
"""

import argparse
import json
import math
import re
import statistics
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import model_table
import results_table
import sweep
from results import FOLDER, GROUPS, PEERS, ROOT, Result, bench_files, h100_results, plot_stamp, read
from results_table import markdown, time_text

MARKED = re.compile(r"(<!--figure ([^\n]*?)-->)((?:(?!<!--figure ).)*?)<!--end-->", re.DOTALL)
# Markdown takes a line or a list item that starts with a comment for raw HTML, and breaks the paragraph there.
MISPLACED = re.compile(r"^[ \t]*(?:[-*] |\d+\. )?<!--figure [^\n]*<!--end-->", re.MULTILINE)
NOISE = 0.02


def span(values: Iterable[float], text: Callable[[float], str]) -> str:
    ordered = sorted(values)
    low, high = text(ordered[0]), text(ordered[-1])
    return low if low == high else f"{low} to {high}"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}" if ratio >= 1.995 else f"{ratio:.2f}"


def share_span(results: list[Result]) -> str:
    return span((100 * result.share for result in results), "{:.0f}".format) + "%"


def speedup_span(results: list[Result], peer: str) -> str:
    return span((result.speedup(peer) for result in results if peer in result.peers), ratio_text)


def summary(groups: dict[str, list[Result]], most_peers: int | None = None) -> str:
    rows = []
    for title, results in groups.items():
        if results:
            found = dict.fromkeys(name for result in results for name in result.peers)
            peers = [name for name in PEERS | found if name in found][:most_peers]
            speedups = "; ".join(f"{PEERS.get(peer, peer)}: {speedup_span(results, peer)}×" for peer in peers)
            rows.append([title, share_span(results), speedups])
    return markdown(["Problems", "Share of the roofline", "Speed-up over"], rows)


def headlines() -> str:
    return summary({group.title: group.among(h100_results()) for group in GROUPS.values() if group.headline}, 1)


def family(name: str) -> str:
    """Its groups, and then whatever they leave out."""
    groups = [group for group in GROUPS.values() if group.family == name]
    rest = [each for each in h100_results() if each.family == name and not any(group.has(each) for group in groups)]
    rows = {group.title: group.among(h100_results()) for group in groups}
    rows["Other large problems"] = [each for each in rest if each.is_large]
    rows["Small problems"] = [each for each in rest if not each.is_large]
    return summary(rows)


def share(group: str) -> str:
    return share_span(GROUPS[group].among(h100_results()))


def speedup(group: str, peer: str) -> str:
    return speedup_span(GROUPS[group].among(h100_results()), peer)


def time(*problem: str) -> str:
    return span((each.microseconds for each in h100_results() if each.problem == " ".join(problem)), time_text) + " µs"


def losses() -> str:
    rows = []
    for file in bench_files("*.json"):
        for result in read(file):
            peer = min(result.peers, key=result.peers.__getitem__, default=None)
            if peer and (lead := 1 / result.speedup(peer) - 1) > NOISE:
                gpu = file.stem.removesuffix("-model").rpartition("-")[2].upper()
                rows.append(
                    (lead, [f"`{result.problem}`", gpu, result.chosen_by, PEERS.get(peer, peer), f"{lead:.0%}"])
                )
    return markdown(["Problem", "GPU", "Chosen by", "Faster", "By"], [row for _, row in sorted(rows, reverse=True)])


def comparison(ending: str) -> str:
    """The speed in each WORKLOAD-ENDING.json, over that in WORKLOAD-h100.json."""
    rows = []
    for file in bench_files(f"*-{ending}.json"):
        workload = file.stem.removesuffix(f"-{ending}")
        tuned = {result.problem: result.microseconds for result in read(FOLDER / f"{workload}-h100.json")}
        speeds = [tuned[result.problem] / result.microseconds for result in read(file) if result.problem in tuned]
        median = statistics.median(speeds)
        rows.append([workload, str(len(speeds)), ratio_text(median), span(speeds, ratio_text)])
    return markdown(["Workload", "Problems", "Median speed", "Range"], rows)


def ceilings() -> str:
    columns = {
        "Copy, GB/s": ("copy_gb_per_s", 0),
        "Read, GB/s": ("read_gb_per_s", 0),
        "FP32, TFLOP/s": ("fp32_tflops", 1),
        "FP64": ("fp64_tflops", 1),
        "FP64 tensor cores": ("fp64_matrix_tflops", 1),
        "Empty kernel, µs": ("empty_kernel_microseconds", 2),
    }
    runs: dict[str, list[dict[str, float]]] = {}
    for file in bench_files("*.json"):
        run = json.loads(file.read_text("utf-8"))
        runs.setdefault(f"{run['device']}, CUDA {run['toolkit']}", []).append(run["ceilings"])
    rows = [
        [gpu, *(f"{statistics.median(run[key] for run in own):.{digits}f}" for key, digits in columns.values())]
        for gpu, own in sorted(runs.items())
    ]
    return markdown(["GPU", *columns], rows)


def unseen_sizes(gpu: str) -> str:
    shares = model_table.shares_in(FOLDER / f"unseen-sizes-{gpu}.json").values()
    return f"{statistics.geometric_mean(shares):.1%} of the tuned speed on average, and {min(shares):.0%} at worst"


def unseen_sizes_table(gpu: str) -> str:
    return model_table.table(model_table.shares_in(FOLDER / f"unseen-sizes-{gpu}.json"))


def sweep_faults() -> str:
    results = {each["problem"]: each for each in json.loads((FOLDER / "sweep-h100.json").read_text("utf-8"))["results"]}
    faults = (fault.split(": ", 1) for fault in [*sweep.cliffs(results), *sweep.bad_scaling(results)])
    return markdown(["Problem", "Finding"], [[f"`{problem}`", finding] for problem, finding in faults])


def nest() -> str:
    methods = {
        "A thread for each cell": r"a thread a cell",
        "A block for each cell": r"a block of \d+ a cell",
        "`nest`": r"nest",
        "With `last_outer`": r"nest, along the outer loop",
    }
    lines = re.findall(r"^(\S+) +(\S+) us +(.*)$", (FOLDER / "nest-h100.txt").read_text("utf-8"), re.MULTILINE)

    def best(cells: str, method: str) -> str:
        return time_text(min(float(us) for grid, us, name in lines if grid == cells and re.fullmatch(method, name)))

    grids = dict.fromkeys(line[0] for line in lines)
    rows = [[cells.replace("x", "×"), *(best(cells, method) for method in methods.values())] for cells in grids]
    return markdown(["Cells", *methods], rows)


def printed(name: str) -> str:
    return (FOLDER / "printed" / f"{name}.md").read_text("utf-8").strip()


def all_tables() -> str:
    sections = []
    for file in sorted(bench_files("*-h100.json"), key=lambda file: file.stem.removesuffix("-h100")):
        if file.name != "sweep-h100.json":
            untuned = file.with_stem(f"{file.stem}-model")
            table = results_table.table(read(file), read(untuned) if untuned.exists() else [])
            sections.append(f"### {file.stem.removesuffix('-h100')}\n\n{table}")
    return "\n\n".join(sections)


FIGURES: list[Callable[..., str]] = [
    all_tables,
    ceilings,
    comparison,
    family,
    headlines,
    losses,
    nest,
    printed,
    share,
    speedup,
    sweep_faults,
    time,
    unseen_sizes,
    unseen_sizes_table,
]


def filled(page: Path) -> str:
    def replacement(found: re.Match[str]) -> str:
        name, *arguments = found[2].split()
        try:
            figure = {each.__name__: each for each in FIGURES}[name](*arguments)
        except (LookupError, OSError, TypeError) as error:
            sys.exit(f'{page}: the figure "{found[2]}" is unknown or has no results ({error!r})')
        return found[1] + (f"\n\n{figure}\n\n" if "\n" in figure else figure) + "<!--end-->"

    text, count = MARKED.subn(replacement, page.read_text("utf-8"))
    if count != text.count("<!--figure "):
        sys.exit(f"{page}: a figure has no <!--end-->")
    if misplaced := MISPLACED.search(text):
        sys.exit(f"{page}: a figure in a sentence must not start its line: {misplaced[0]}")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a page is out of date")
    is_check = parser.parse_args().check
    for file in bench_files("*.json"):
        for result in read(file):
            if math.isnan(result.microseconds):
                sys.exit(f"{file}: the result of {result.problem} is wrong, so it has no time")

    faults = []
    for page in [ROOT / "README.md", FOLDER / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        text = filled(page)
        if text != page.read_text("utf-8"):
            if is_check:
                faults.append(f"{page.relative_to(ROOT)} is out of date: run scripts/figures.py")
            else:
                page.write_text(text, "utf-8")
    stamp = plot_stamp().encode()
    if any(stamp not in plot.read_bytes() for plot in ROOT.glob("docs/plots/*.png")):
        faults.append("docs/plots is out of date: run scripts/plot_results.py")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
