#!/usr/bin/env python3
"""Prints a workload of random sizes, to judge the launch model on. Usage: random_workload.py SEED PROBLEMS_EACH"""

import math
import random
import re
import sys
from collections.abc import Callable

SUBSCRIPTS = [
    "eij,ej->ei",
    "eqij,eqj->eqi",
    "eqa,eq,eqb->eab",
    "jl,ekli->ekji",
    "ai,bj,ck,eijk->eabc",
    "eij,eij->e",
    "eabc->ecab",
    "aeb->bea",
    "eabc->eb",
    "ije,jke->ike",
    "ei,eij,ej->e",
    "ea,eb->eab",
    "ie,e->i",
    "aeb,bc->aec",
]


def size(least: float, most: float) -> int:
    """Uniform on a log scale."""
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def count_for(elements_each: int) -> int:
    """How many pieces make between 200,000 and 40 million elements."""
    return max(1, size(2e5, 4e7) // elements_each)


def real_type() -> str:
    return random.choice(["type=f64", "type=f64", "type=f32"])


def gemm() -> str:
    least, most = random.choice([(2, 64), (2, 64), (48, 1200)])
    m, n, k = (size(least, most) for _ in range(3))
    if random.random() < 0.3:
        n = k = m
    trans = random.choice(["nn", "nt", "tn", "tt"])
    return f"gemm {real_type()} m={m} n={n} k={k} batch={count_for(m * k + k * n + m * n)} trans={trans}"


def reduce() -> str:
    head = f"reduce op={random.choice(['sum', 'sum', 'dot', 'norm2', 'max', 'argmax'])} {real_type()}"
    if random.random() < 0.2:
        return f"{head} n={count_for(1)}"
    n = size(2, 1e5)
    return f"{head} n={n} rows={count_for(n)} along={random.choice(['fast', 'slow'])}"


def contract() -> str:
    spec = random.choice(SUBSCRIPTS)
    letters = sorted(set(spec) - set("e,->"))
    extent = {letter: size(3, 10 if len(letters) > 4 else 28) for letter in letters}
    arrays = [term.replace("e", "") for term in spec.replace("->", ",").split(",") if "e" in term]
    each = sum(math.prod(extent[letter] for letter in term) for term in arrays)
    sizes = " ".join(f"{letter}={value}" for letter, value in extent.items())
    return f"contract {real_type()} spec={spec} e={count_for(each)} {sizes}"


def spectral() -> str:
    op, fields = random.choice([("sum", 2), ("gradient", 4), ("laplacian", 8), ("interpolate", 3)])
    n = random.randint(3, 16)
    q = f" q={n + random.randint(-1, 4)}" if op == "interpolate" else ""
    return f"spectral op={op} {real_type()} n={n}{q} elements={count_for(fields * n**3)}"


def lines() -> str:
    variables = random.choice([1, 1, 3, 5, 7])
    i, j = size(24, 600), size(24, 600)
    k = min(max(count_for(2 * variables * i * j), 12), 300)
    band, axes = random.choice([2, 3, 4, 4]), random.choice(["i", "j", "k", "kji"])
    return f"lines {real_type()} grid={i}x{j}x{k} variables={variables} band={band} axes={axes}"


def field() -> str:
    columns = size(10, 700)
    rows = max(1, size(columns / 4, columns))
    layers = random.choice([1, 1, size(2, 24)]) if columns < 300 else 1
    kind = random.choice(["", "", " tables=6 by=offset odd_i=1,2 odd_j=1,4 odd_k=2,4", " tables=1"])
    return f"field {real_type()} grid={columns}x{rows} layers={layers}{kind}"


def conv() -> str:
    c, k, h = size(3, 400), size(16, 400), size(12, 160)
    batch = min(count_for((c + k) * h * h), 128)
    layout = random.choice(["", "", " layout=nhwc"])
    return f"conv type=f32 batch={batch} c={c} h={h} w={h} k={k} padding={random.randint(0, 1)}{layout}"


def other_types() -> str:
    """A complex or 16-bit problem, or a batch of unequal sizes."""
    if random.random() < 0.25:
        most, terms = size(6, 40), random.choice([1, 1, size(2, 16)])
        return f"gemm {real_type()} sizes={size(2, most)}..{most} batch={count_for(most**2)} terms={terms}"
    line = random.choice([gemm, gemm, contract])()
    return re.sub(r"type=\w+", f"type={random.choice(['c64', 'c128', 'f16', 'bf16'])}", line)


def linalg() -> str:
    op, n = random.choice(["lu", "solve", "solve", "solve_spd", "inverse", "cholesky", "eigh"]), size(2, 48)
    return f"linalg op={op} {real_type()} n={n} batch={count_for(4 * n * n)}"


def solver_step() -> str:
    """A banded solve, a long line solve, or a call of a spectral-element solver's step."""
    length, long, n, width = size(8, 3000), size(4096, 1e5), size(3, 12), random.choice([1, 1, 2])
    lines, elements, components = count_for(4 * length), count_for(8 * n**3), random.choice([1, 3])
    grid = random.choice([f"{length}x{lines} axis=i", f"{lines}x{length} axis=j"])
    side, geometry = max(2, round(elements ** (1 / 3))), random.choice(["stored", "trilinear"])
    fields = f"{real_type()} n={n} elements={elements}"
    return random.choice(
        [
            f"banded {real_type()} grid={grid} lower={width} upper={width}",
            f"banded {real_type()} grid={grid} periodic=yes",
            f"lines {real_type()} grid={long}x{count_for(2 * long)} band={size(2, 9)} axes=i",
            f"spectral op=helmholtz {fields} components={components} geometry={geometry} dot=1",
            f"spectral op=advect {fields} q={3 * n // 2} components={components}",
            f"spectral op=laplacian_2d {fields}",
            f"gather_scatter {real_type()} n={n} box={side}x{side}x{side} components={components}",
            f"update {real_type()} n={count_for(5)} steps={random.randint(1, 3)} dot=1",
        ]
    )


def large_contraction() -> str:
    """A matrix product whose axes are several indices, in a random order in each array."""
    while True:
        m, n, k = "abc"[: random.randint(1, 3)], "ijk"[: random.randint(1, 3)], "pq"[: random.randint(1, 2)]
        step = random.choice([1, 4, 8, 8])
        extent = {letter: step * max(2, size(12, 400) // step) for letter in m + n + k}
        a, b, c = ("".join(random.sample(term, len(term))) for term in (m + k, n + k, m + n))
        elements = sum(math.prod(extent[letter] for letter in term) for term in (a, b, c))
        if len(extent) > 3 and 4e6 < elements < 6e7 and math.prod(extent.values()) < 2e10:
            sizes = " ".join(f"{letter}={value}" for letter, value in extent.items())
            return f"contract type={random.choice(['f32', 'f64'])} spec={a},{b}->{c} {sizes}"


def large_product() -> str:
    """A product that tensor cores may run: a large contraction, one in a lower precision, or a mid-sized one."""
    kind = random.choice(["f32", "f16", "bf16", "f32 precision=tf32", "f32 precision=tf32x3", *[""] * 5])
    if not kind:
        return large_contraction()
    m, n, k = (size(48, 128) if kind == "f32" else 8 * size(8, 400) for _ in range(3))
    trans = random.choice(["nn", "nt", "tn", "tt"])
    return f"gemm type={kind} m={m} n={n} k={k} batch={count_for((m * k + k * n + m * n) // 2)} trans={trans}"


def main() -> None:
    if len(sys.argv) != 3 or not all(word.isdigit() for word in sys.argv[1:]):
        sys.exit(__doc__)
    random.seed(int(sys.argv[1]))
    makers: list[Callable[[], str]] = [gemm, reduce, contract, spectral, lines, field, conv]
    rounds = [[make() for make in makers] for _ in range(int(sys.argv[2]))]
    rounds = [[*problems, other_types(), linalg()] for problems in rounds]
    rounds = [[*problems, solver_step()] for problems in rounds]
    for problems in rounds:
        print(*problems, large_product(), sep="\n")


if __name__ == "__main__":
    main()
