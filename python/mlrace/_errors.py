class Error(Exception):
    """mlrace has failed. The message is the one that the command line prints."""


class InputError(Error, ValueError):
    """An argument, a file or an example is not valid."""
