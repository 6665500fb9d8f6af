"""What can go wrong. Each message names the cause and the remedy."""


class InputError(ValueError):
    """A parameter, a file or a size that cannot be used. The command exits with status 2."""


class ConvergenceError(RuntimeError):
    """A computation that found no trustworthy answer. The command exits with status 1."""


class AccuracyWarning(UserWarning):
    """A result that is less accurate, or less complete, than usual."""
