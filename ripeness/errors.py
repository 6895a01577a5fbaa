class InputError(ValueError):
    """Something the user can fix. The command and the page show its message, without a traceback."""
