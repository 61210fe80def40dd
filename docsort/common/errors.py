"""The one exception for a user's mistake."""


class InputError(ValueError):
    """A file, option or argument cannot be used. The message gives the cause and the next step."""
