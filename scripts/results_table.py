#!/usr/bin/env python3
"""Prints warpnest-bench's JSON results as the Markdown tables of docs/benchmarks.md."""

import argparse
import json
import re
import statistics
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def time_text(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    return f"{microseconds:.0f}" if microseconds >= 1000 else f"{microseconds:.1f}"


def read(file: Path) -> list[dict[str, Any]]:
    return list(json.loads(file.read_text())["results"])


def markdown(rows: list[list[str]]) -> str:
    return "".join("| " + " | ".join(row) + " |\n" for row in rows)


def table(results: list[dict[str, Any]], untuned: list[dict[str, Any]]) -> str:
    peers = list(dict.fromkeys(name for result in results for name in result["peers"]))
    model = {result["problem"]: result["microseconds"] for result in untuned}
    heading = ["Problem", "warpnest", "Floor / time", *(["No tables"] if model else []), *peers]
    rows = [heading, ["---"] + ["---:"] * (len(heading) - 1)]
    for result in results:
        time = result["microseconds"]
        row = [f"`{result['problem'].split(maxsplit=1)[1]}`", time_text(time)]
        row.append(f"{result['floor_microseconds'] / time:.2f}" if time else "wrong")
        if model:
            row.append(time_text(model.get(result["problem"])))
        rows.append(row + [time_text(result["peers"].get(name)) for name in peers])
    return markdown(rows)


def table_of(results: Path, untuned: Path | None) -> str:
    return table(read(results), read(untuned) if untuned else [])


def h200_table() -> str:
    """A row for each workload, against the H100's times of the same problems."""
    rows = [["Workload", "Problems", "Speed over the H100", "Least", "Most", "Floor / time"], ["---"] + ["---:"] * 5]
    names = sorted(workload.stem for workload in ROOT.glob("benchmarks/workloads/*.txt"))
    for file in filter(Path.exists, (ROOT / f"benchmarks/results/{name}-h200.json" for name in names)):
        name, results = file.name.removesuffix("-h200.json"), read(file)
        h100 = {each["problem"]: each["microseconds"] for each in read(file.with_name(f"{name}-h100.json"))}
        speeds = [h100[each["problem"]] / each["microseconds"] for each in results]
        share = statistics.median(each["floor_microseconds"] / each["microseconds"] for each in results)
        figures = [statistics.median(speeds), min(speeds), max(speeds), share]
        rows.append([name, str(len(results)), *(f"{figure:.2f}" for figure in figures)])
    return markdown(rows)


def update_page() -> None:
    """Each workload's table is the first after the paragraph that names its file."""

    def replaced(found: re.Match[str]) -> str:
        results, untuned = (ROOT / f"benchmarks/results/{found[2]}-h100{end}.json" for end in ("", "-model"))
        return found[1] + table_of(results, untuned if untuned.exists() else None)

    page = ROOT / "docs/benchmarks.md"
    pattern = r"(^`benchmarks/workloads/([\w-]+)\.txt`.*?\n\n)(?:\|[^\n]*\n)+"
    text = re.sub(pattern, replaced, page.read_text(), flags=re.DOTALL | re.MULTILINE)
    page.write_text(re.sub(r"^\| Workload \|.*\n(?:\|.*\n)*", h200_table(), text, flags=re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", help="without it, docs/benchmarks.md gets benchmarks/results")
    parser.add_argument("untuned", type=Path, nargs="?", help="the same workload with --no-tables")
    args = parser.parse_args()
    if args.results:
        print(table_of(args.results, args.untuned), end="")
    else:
        update_page()


if __name__ == "__main__":
    main()
