"""Plans, and what the library would choose."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from . import _core
from ._context import Context, native_of
from ._errors import ArgumentTypeError
from ._libraries import library_of

_Result = TypeVar("_Result")


class Candidate(NamedTuple):
    """One way to run a problem."""

    name: str  # As `pin` takes it.
    sort: str  # "plain", "general", "specialised" or "vendor".
    estimated_microseconds: float


class Plan(Generic[_Result]):
    """A call that is planned once, to run many times on arrays of the same shapes, strides and types.

    It takes a function of warpnest and the arguments of a call. Planning may compile a kernel, and computes nothing.
    `pin` names a candidate, or some of its parameters. The plan keeps the subscripts, constant data and options, but no
    array, so each run gives all of its arrays, and may give another `alpha` or `beta`.

    >>> a = np.ones((2, 3))
    >>> rows = warpnest.Plan(warpnest.einsum, "ij->i", a, alpha=2, context=host)
    >>> rows(a)
    array([6., 6.])
    >>> rows.problem
    'contract type=f64 spec=ab->a a=2 b=3'
    """

    def __init__(
        self,
        function: Callable[..., _Result],
        /,
        *arguments: object,
        pin: str = "",
        allow_vendor: bool = True,
        context: Context | None = None,
        **options: object,
    ) -> None:
        self._native = _core.Plan(native_of("plan", context), _core.PlanOptions(pin, allow_vendor))
        function(*arguments, **options, context=self)
        if not self._native.is_made:
            raise ArgumentTypeError(f"plan: {function!r} is not one of warpnest's operations")
        self._function = function
        self._kept = [(place, each) for place, each in enumerate(arguments) if not _has_arrays(each)]
        self._options = {name: each for name, each in options.items() if not _has_arrays(each)}
        self._array_options = options.keys() - self._options.keys() - {"out"}

    def __call__(self, *arrays: object, **options: object) -> _Result:
        if missing := self._array_options - options.keys():
            raise ArgumentTypeError(f"plan: it was made with an array as {min(missing)}, so each run must give one")
        arguments = list(arrays)
        for place, each in self._kept:
            arguments.insert(place, each)
        return self._function(*arguments, **self._options | options, context=self)

    @property
    def problem(self) -> str:
        """The problem line, as `tune` takes it."""
        return self._native.problem

    @property
    def kernel(self) -> str:
        """The candidate that runs."""
        return self._native.kernel

    @property
    def workspace_bytes(self) -> int:
        """What each run borrows from the arrays' library."""
        return self._native.workspace_bytes

    def explain(self) -> str:
        """The kernel and its launch, and who chose them."""
        return self._native.explain()

    def candidates(self) -> list[Candidate]:
        """Every way to run the problem, with the fastest by the launch model first."""
        return [Candidate(*each) for each in self._native.candidates()]

    def __repr__(self) -> str:
        return f"<warpnest.Plan for {self.problem}>"


def _has_arrays(argument: object) -> bool:
    return any(map(_has_arrays, argument)) if isinstance(argument, list | tuple) else library_of(argument) is not None


def explain(
    problem: str | Callable[..., object], /, *arguments: object, context: Context | None = None, **options: Any
) -> str:
    """What would run for a problem line, or for a function with these arguments, and why.

    >>> h100 = warpnest.Context.described("h100")
    >>> print(warpnest.explain(warpnest.sum, np.ones(1000), context=h100))  # doctest: +ELLIPSIS
    reduce op=sum type=f64 n=1000
      device     NVIDIA H100 80GB HBM3
      kernel     ...
    """
    if not isinstance(problem, str):
        return Plan(problem, *arguments, context=context, **options).explain()
    if arguments or options:
        raise ArgumentTypeError("explain: a problem line takes no other arguments; for a call, give the function first")
    return (native_of("explain", context) or _core.Context.default(None)).explain(problem)


def candidates(problem: str, /, *, context: Context | None = None) -> list[Candidate]:
    """Every way to run the problem of a line, with the fastest by the launch model first. It compiles nothing.

    >>> h100 = warpnest.Context.described("h100")
    >>> warpnest.candidates("gemm type=f64 m=8 n=8 k=8 batch=1e6", context=h100)[0].sort
    'specialised'
    """
    native = native_of("candidates", context) or _core.Context.default(None)
    return [Candidate(*each) for each in native.candidates(problem)]
