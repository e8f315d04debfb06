"""Errors whose message is meant for the user, and is printed without a traceback."""


class MoodstreamError(Exception):
    """One line that names the cause. It never holds a post's text or a secret."""


class BundleError(MoodstreamError):
    pass


class EngineError(MoodstreamError):
    pass


class InputError(MoodstreamError):
    """A file that can't be read at all, as opposed to one bad message within it."""


class SettingsError(MoodstreamError):
    pass


class BrokerError(MoodstreamError):
    pass
