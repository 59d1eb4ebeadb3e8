import itertools
import os
import weakref
from typing import Any, Literal, Self

from . import _core
from ._arguments import of_class

Path = str | os.PathLike[str]

_numbers = itertools.count(1)
by_number: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class Handle:
    """An immutable object with a number, by which a PyTorch operator can name it."""

    def __init__(self) -> None:
        self._number = next(_numbers)
        by_number[self._number] = self

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class Context(Handle):
    """Where work runs. It keeps the tuning tables and the plans of earlier calls.

    A call that names no context uses the default one of its arrays' GPU, so most programs make none. `device` is the
    current GPU by default. The options switch off tuning tables, run-time compilation and cuBLAS, and name the folders
    of your tables and of compiled kernels.

    >>> warpnest.Context.reference()
    <warpnest.Context for reference>
    """

    def __init__(
        self,
        device: int | None = None,
        *,
        use_tables: bool = True,
        allow_jit: bool = True,
        allow_vendor: bool = True,
        config_dir: Path = "",
        cache_dir: Path = "",
    ) -> None:
        super().__init__()
        options = _core.ContextOptions(use_tables, allow_jit, allow_vendor, os.fspath(config_dir), os.fspath(cache_dir))
        self._native = _core.Context.gpu(device, options)

    @classmethod
    def _of(cls, native: _core.Context) -> Self:
        made = cls.__new__(cls)
        Handle.__init__(made)
        made._native = native
        return made

    @classmethod
    def default(cls, device: int | None = None) -> Self:
        """The context of the calls on a GPU that name none."""
        return cls._of(_core.Context.default(device))

    @classmethod
    def reference(cls) -> Self:
        """Runs at once, as plain loops on host arrays that sum in extended precision. It is slow, and needs no GPU."""
        return cls._of(_core.Context.reference())

    @classmethod
    def described(cls, device: Path, *, use_tables: bool = True, config_dir: Path = "", cache_dir: Path = "") -> Self:
        """Plans for a GPU that is not there, and cannot run. `device` is a device file, or a name such as "a100".

        >>> warpnest.Context.described("t4").name
        'Tesla T4'
        """
        built_in = os.path.join(os.path.dirname(__file__), "devices", f"{os.fspath(device).lower()}.json")
        options = _core.ContextOptions(use_tables, True, True, os.fspath(config_dir), os.fspath(cache_dir))
        return cls._of(_core.Context.described(built_in if os.path.exists(built_in) else os.fspath(device), options))

    @staticmethod
    def gpu_available() -> bool:
        """Whether this process can use a GPU."""
        return _core.Context.gpu_available()

    @property
    def name(self) -> str:
        """The GPU's model, or "reference"."""
        return self._native.name

    @property
    def kind(self) -> Literal["gpu", "reference", "described"]:
        """Which of the three it is."""
        return ("gpu", "reference", "described")[self._native.kind]

    def wait(self) -> None:
        """Waits until all work on the GPU has finished."""
        self._native.wait()

    def trim(self) -> None:
        """Waits for the GPU, drops the kept plans, and frees the context's own workspace memory."""
        self._native.trim()

    def __repr__(self) -> str:
        return f"<warpnest.Context for {self.name}>"


def native_of(title: str, context: Context | None) -> _core.Context | None:
    return None if context is None else of_class(title, "context", context, Context)._native
