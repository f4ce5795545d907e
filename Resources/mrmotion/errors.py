"""The error that users are meant to read."""


class MRMotionError(Exception):
    """A failure whose message names the cause and the next step, to be shown without a traceback."""
