"""The one error that is shown to users as it is."""


class UserError(Exception):
    """Bad input or an unusable suite. The message names the file and the cause; the exit code is 2."""
