"""The kinds of failure, each of which tells the caller what to do. No message holds ticket text or a secret."""


class TicketsegError(Exception):
    """A failure that one line explains, so that no traceback is shown."""


class BadInputError(TicketsegError):
    """This input can never be read: refuse it, and go on with the rest."""


class SettingError(TicketsegError):
    """The call or a setting is wrong: stop."""


class UnavailableError(TicketsegError):
    """A server cannot be reached: wait for it, and dead-letter nothing."""


class NotFoundError(SettingError):
    """Nothing that the caller may see has this name."""


class NotAllowedError(SettingError):
    """The caller may not ask this."""


class OutdatedError(BadInputError):
    """What this refers to has changed since it was read: read it again."""
