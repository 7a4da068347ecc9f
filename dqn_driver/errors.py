"""The one error that users are meant to see."""


class UserError(Exception):
    """A problem that the user can mend. It is shown as one line, without a traceback."""
