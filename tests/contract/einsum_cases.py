"""Writes seeded random contractions, and what numpy.einsum makes of each, as JSON. Exits with 77 without NumPy."""

import json
import random
import sys

try:
    import numpy as np
except ImportError:
    sys.exit(77)


def strided(rng, shape, is_output):
    """A view with its axes in any order, with gaps, reversed or broadcast, and its description."""
    strides, size = [0] * len(shape), 1
    for axis in rng.sample(range(len(shape)), len(shape)):
        size *= rng.choice([1, 1, 1, 2])
        strides[axis] = size * rng.choice([1, 1, 1, 1, -1] + ([] if is_output else [0]))
        size = size * max(shape[axis], 1) + rng.choice([0, 0, 1])
    memory = np.array([rng.randint(-3, 3) for _ in range(size)], dtype=float)
    origin = sum(-s * max(n - 1, 0) for n, s in zip(shape, strides) if s < 0)
    view = np.lib.stride_tricks.as_strided(memory[origin:], shape, [8 * s for s in strides])
    return view, {"shape": list(shape), "strides": strides, "origin": origin, "memory": memory}


def subscripts_and_shapes(rng):
    extents = {c: rng.choice([1, 2, 2, 3, 3, 4, 0 if rng.random() < 0.2 else 2]) for c in rng.sample("abczABZ", 5)}
    dots = [rng.randint(1, 3) for _ in range(rng.randint(0, 2))]
    terms, shapes = [], []
    for _ in range(rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 5, 8])):
        term = rng.choices(list(extents), k=rng.randint(0, 3))
        shape = [extents[c] if rng.random() < 0.9 else rng.choice([1, 1, 1, 5]) for c in term]
        if rng.random() < 0.25:
            at = rng.randint(0, len(term))
            term.insert(at, "...")
            shape[at:at] = [rng.choice([n, n, 1]) for n in dots[rng.randint(0, len(dots)) :]]
        terms.append("".join(term))
        shapes.append(shape)
    text = rng.choice([",", ", "]).join(terms)
    if rng.random() < 0.7:
        letters = sorted(set(text) & set(extents))
        out = rng.sample(letters, rng.randint(0, len(letters)))
        if rng.random() < (0.9 if "..." in text else 0.1):
            out.insert(rng.randint(0, len(out)), "...")
        text += "->" + "".join(out)
    return text + (rng.choice([",", "a", "q", ".", "-", "...", "1"]) if rng.random() < 0.05 else ""), shapes


def case(rng):
    subscripts, shapes = subscripts_and_shapes(rng)
    inputs = [strided(rng, shape, False) for shape in shapes]
    made = {"subscripts": subscripts, "inputs": [described for _, described in inputs]}
    try:
        result = np.einsum(subscripts, *[view for view, _ in inputs])
    except ValueError:
        return made
    out, described = strided(rng, np.shape(result), True)
    made["out"] = {**described, "memory": described["memory"].copy()}
    out[...] = 2 * result - 3 * out
    return {**made, "expected": described["memory"]}


print(json.dumps([case(random.Random(seed)) for seed in range(3000)], default=np.ndarray.tolist))
