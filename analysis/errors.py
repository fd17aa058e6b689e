"""The error that every layer raises for input it cannot use."""


class InputError(ValueError):
    """Bad input. The message is for the user: it names the file, the place and the cause."""
