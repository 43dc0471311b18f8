"""The exception for invalid user input."""


class UserError(ValueError):
    """An error that the user can correct. The message names the cause and the fix."""
