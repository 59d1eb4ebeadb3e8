#!/usr/bin/env python3
"""Prints how close the launch model comes to the tuned times. Usage: model_table.py FILE...

Each FILE is from warpnest-tune --json. A problem's share is the time of our fastest kernel over that of the model's choice.
"""

import json
import statistics
import sys
from pathlib import Path


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    shares: dict[str, list[tuple[float, str]]] = {}
    for name in sys.argv[1:]:
        for result in json.loads(Path(name).read_text())["results"]:
            operation, rest = result["problem"].split(maxsplit=1)
            shares.setdefault(operation, []).append((result["own_microseconds"] / result["model_microseconds"], rest))
    print("| Operation | Problems | Geometric mean | Under 0.75 | Least | At |\n|---|---|---|---|---|---|")
    for operation, each in shares.items():
        mean = statistics.geometric_mean(share for share, _ in each)
        under = sum(share < 0.75 for share, _ in each)
        least, where = min(each)
        print(f"| {operation} | {len(each)} | {mean:.3f} | {under} | {least:.2f} | `{where}` |")


if __name__ == "__main__":
    main()
