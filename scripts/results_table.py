#!/usr/bin/env python3
"""Prints warpnest-bench's JSON results as the Markdown tables of docs/benchmarks.md."""

import argparse
import json
import re
from pathlib import Path
from typing import Any


def time_text(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    return f"{microseconds:.0f}" if microseconds >= 1000 else f"{microseconds:.1f}"


def table(results: list[dict[str, Any]], untuned: list[dict[str, Any]]) -> list[str]:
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
    return ["| " + " | ".join(row) + " |" for row in rows]


def table_of(results: Path, untuned: Path | None) -> str:
    model = json.loads(untuned.read_text())["results"] if untuned else []
    return "\n".join(table(json.loads(results.read_text())["results"], model)) + "\n"


def update_page() -> None:
    """Each workload's table is the first after the paragraph that names its file."""
    root = Path(__file__).resolve().parent.parent

    def replaced(found: re.Match[str]) -> str:
        results, untuned = (root / f"benchmarks/results/{found[2]}-h100{end}.json" for end in ("", "-model"))
        return found[1] + table_of(results, untuned if untuned.exists() else None)

    page = root / "docs/benchmarks.md"
    pattern = r"(^`benchmarks/workloads/([\w-]+)\.txt`.*?\n\n)(?:\|[^\n]*\n)+"
    page.write_text(re.sub(pattern, replaced, page.read_text(), flags=re.DOTALL | re.MULTILINE))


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
