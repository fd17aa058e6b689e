"""The error that every layer raises for input it cannot use."""


class InputError(ValueError):
    """Bad input. The message is for the user: it names the file, the place and the cause."""


def cause_of(error: OSError) -> str:
    """The system's own words, fit to follow a file's name: "no such file or directory"."""
    return (error.strerror or str(error)).lower()
