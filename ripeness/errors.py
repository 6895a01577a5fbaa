class InputError(ValueError):
    """Something the user can fix. The command and the page show its message, without a traceback.

    A message that names a command or an option also gives `on_page`: the same in a page's words.
    """

    def __init__(self, message: str, on_page: str = "") -> None:
        super().__init__(message)
        self.on_page = on_page or message
