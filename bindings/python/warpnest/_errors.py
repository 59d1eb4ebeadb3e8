class Error(Exception):
    """The base of every failure that warpnest reports."""


class ArgumentError(Error, ValueError):
    """A wrong shape, a mix of types or devices, or another wrong value. The message names the argument."""


class ArgumentTypeError(Error, TypeError):
    """An argument of a class, or an array of an element type, that no operation takes."""


class OutOfMemoryError(Error, MemoryError):
    """There is no room for a result, a workspace or constant data."""


class GradientError(Error):
    """A PyTorch tensor requires a gradient that the call cannot give it."""
