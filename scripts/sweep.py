#!/usr/bin/env python3
"""Finds the sizes at which warpnest is slower than it should be. Usage: sweep.py [RESULTS...]

Without arguments, it prints a workload of neighbouring sizes, and of pairs with ten times the work. Given the files that
warpnest-bench --json made of that, it lists the cliffs and the pairs that scale badly. It exits with 1 if there are any,
or if the files hold none of its sizes.
"""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Far more than an L2 cache holds, so that every size of a series is served by memory.
BYTES = 400e6
TYPES = {"f32": 4, "f64": 8}
DEEPEST_DIP = 0.15

Results = dict[str, dict[str, Any]]


def count(elements_each: int, real: str) -> int:
    return max(1, int(BYTES / TYPES[real] / elements_each))


def gemms(real: str) -> Iterator[list[str]]:
    for sizes, trans in [(range(2, 66), "tn"), (range(95, 104), "nn"), (range(997, 1003), "nn")]:
        yield [f"gemm type={real} m={n} n={n} k={n} batch={count(3 * n * n, real)} trans={trans}" for n in sizes]


def reductions(real: str) -> Iterator[list[str]]:
    for sizes in [range(2, 20), range(61, 68), range(1021, 1026)]:
        yield [f"reduce op=sum type={real} n={n} rows={count(n + 1, real)} along=fast" for n in sizes]
        yield [f"reduce op=sum type={real} n={count(n, real)} rows={n} along=slow" for n in sizes]


def contractions(real: str) -> Iterator[list[str]]:
    sizes = range(2, 18)
    yield [f"contract type={real} spec=eij,ej->ei e={count(n * n + 2 * n, real)} i={n} j={n}" for n in sizes]
    yield [f"contract type={real} spec=ije,jke->ike e={count(3 * n * n, real)} i={n} j={n} k={n}" for n in sizes]
    yield [f"contract type={real} spec=eabc->ecab e={count(2 * n**3, real)} a={n} b={n} c={n}" for n in sizes]


def spectral_operators(real: str) -> Iterator[list[str]]:
    for op, fields in [("sum", 4), ("gradient", 4), ("laplacian", 8), ("interpolate", 2)]:
        yield [
            f"spectral op={op} type={real} n={n}{f' q={n + 1}' if op == 'interpolate' else ''}"
            f" elements={count(fields * n**3, real)}"
            for n in range(2, 27)
        ]


def line_solves(real: str) -> Iterator[list[str]]:
    for sizes in [range(33, 44), range(239, 246), range(1021, 1026)]:
        for axis, grid in [("i", "{n}x101x{rest}"), ("j", "101x{n}x{rest}")]:
            grids = (grid.format(n=n, rest=count(14 * 101 * n, real)) for n in sizes)
            yield [f"lines type={real} grid={each} variables=7 band=4 axes={axis}" for each in grids]


def field_sums(real: str) -> Iterator[list[str]]:
    for sizes in [range(29, 44), range(125, 132), range(509, 516)]:
        yield [f"field type={real} grid={n}x{n} layers=1" for n in sizes]


def convolutions() -> Iterator[list[str]]:
    yield [f"conv type=f32 batch=32 c=128 h={n} w={n} k=128 padding=1" for n in range(53, 60)]
    yield [f"conv type=f32 batch=32 c={n} h=112 w=112 k=64 padding=1" for n in range(1, 20)]
    yield [f"conv type=f32 batch=32 c={n} h=56 w=56 k={n} padding=1" for n in range(125, 132)]


def all_series() -> Iterator[list[str]]:
    for make in [gemms, reductions, contractions, spectral_operators, line_solves, field_sums]:
        for real in TYPES:
            yield from make(real)
    yield from convolutions()


def tenfold_pairs() -> Iterator[tuple[str, str]]:
    for line, least in [
        ("gemm type=f64 m=13 n=13 k=13 batch={}", 50000),
        ("gemm type=f64 m=8 n=8 k={}", 2000000),
        ("reduce op=dot type=f64 n={}", 20000000),
        ("reduce op=sum type=f32 n=40 rows={}", 1500000),
        ("contract type=f64 spec=eqa,eq,eqb->eab e={} q=27 a=20 b=20", 20000),
        ("spectral op=laplacian type=f64 n=8 elements={}", 8000),
        ("lines type=f64 grid=243x{}x35 variables=7 band=4 axes=kji", 243),
        ("lines type=f64 grid=243x{}x35 variables=7 band=4 axes=i", 243),
        ("field type=f32 grid=2048x{} layers=1", 600),
        ("conv type=f32 batch={} c=128 h=56 w=56 k=256", 32),
    ]:
        yield line.format(least), line.format(10 * least)


def share(result: dict[str, Any]) -> float:
    return float(result["floor_microseconds"] / result["microseconds"])


def cliffs(results: Results) -> Iterator[str]:
    """A size at the end of its series has one neighbour, and only serves as that one's."""
    for series in all_series():
        for before, line, after in zip(series, series[1:], series[2:], strict=False):
            if all(each in results for each in (before, line, after)):
                expected = statistics.mean(share(results[each]) for each in (before, after))
                if share(results[line]) < (1 - DEEPEST_DIP) * expected:
                    yield f"{line}: {share(results[line]):.2f} of the limit, where its neighbours reach {expected:.2f}"


def bad_scaling(results: Results) -> Iterator[str]:
    for small, large in tenfold_pairs():
        if small in results and large in results:
            ratio = results[large]["microseconds"] / results[small]["microseconds"]
            if ratio > 10:
                yield f"{large}: {ratio:.2f} times as long as a tenth of it"
            before, after = (results[each].get("workspace_bytes", 0) for each in (small, large))
            if after > 10 * before:
                yield f"{large}: {after} bytes of workspace, where a tenth of it needs {before}"


def main() -> None:
    lines = list(dict.fromkeys(line for group in [*all_series(), *tenfold_pairs()] for line in group))
    if len(sys.argv) == 1:
        print("\n".join(lines))
        return
    found = {each["problem"]: each for name in sys.argv[1:] for each in json.loads(Path(name).read_text())["results"]}
    results = {line: each for line, each in found.items() if each["correct"]}
    faults = [*(f"{line}: wrong" for line in found if line not in results), *cliffs(results), *bad_scaling(results)]
    timed = sum(line in found for line in lines)
    print(*faults, f"{timed} of {len(lines)} sizes were timed.", sep="\n")
    sys.exit(1 if faults or timed == 0 else 0)


if __name__ == "__main__":
    main()
