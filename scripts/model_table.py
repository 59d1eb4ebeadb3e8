#!/usr/bin/env python3
"""Prints how close the launch model comes to the tuned times. Usage: model_table.py FILE...

Each FILE is from warpnest-tune --json. A problem's share is the time of our fastest kernel over that of the model's choice.
"""

import json
import statistics
import sys
from pathlib import Path

from results_table import markdown


def shares_in(*files: Path) -> dict[str, float]:
    results = [result for file in files for result in json.loads(file.read_text("utf-8"))["results"]]
    return {result["problem"]: result["own_microseconds"] / result["model_microseconds"] for result in results}


def table(shares: dict[str, float]) -> str:
    rows = []
    for operation in dict.fromkeys(problem.split()[0] for problem in shares):
        own = {problem: share for problem, share in shares.items() if problem.split()[0] == operation}
        worst = min(own, key=own.__getitem__)
        mean = statistics.geometric_mean(own.values())
        rows.append([operation, str(len(own)), f"{mean:.1%}", f"{own[worst]:.0%}", f"`{worst}`"])
    return markdown(["Operation", "Problems", "Geometric mean", "Worst", "At"], rows)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(table(shares_in(*map(Path, sys.argv[1:]))))


if __name__ == "__main__":
    main()
