#!/usr/bin/env python3
"""Prints the JSON results of warpnest-bench as a Markdown table."""

import argparse
import math
from pathlib import Path

from results import Result, read


def time_text(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    if math.isnan(microseconds):
        return "wrong"
    return f"{microseconds:.0f}" if microseconds >= 1000 else f"{microseconds:.1f}"


def markdown(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [heading, ["---"] * len(heading), *rows])


def table(results: list[Result], untuned: list[Result]) -> str:
    peers = list(dict.fromkeys(name for result in results for name in result.peers))
    model = {result.problem: result.microseconds for result in untuned}
    rows = []
    for result in results:
        share = "" if math.isnan(result.share) else f"{result.share:.0%}"
        row = [f"`{result.problem}`", time_text(result.microseconds), share, result.chosen_by]
        if model:
            row.append(time_text(model.get(result.problem)))
        rows.append(row + [time_text(result.peers.get(name)) for name in peers])
    return markdown(["Problem", "warpnest", "Roofline", "Chosen by", *(["No tables"] if model else []), *peers], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("untuned", type=Path, nargs="?", help="the same workload with --no-tables")
    args = parser.parse_args()
    print(table(read(args.results), read(args.untuned) if args.untuned else []))


if __name__ == "__main__":
    main()
