"""The errors that the agent raises on purpose."""


class AgentError(Exception):
    """The agent cannot go on. The message names the cause and the remedy."""


class WireError(Exception):
    """The other side sent something that the protocol does not allow."""


class OfflineError(ConnectionError):
    """The link is down. What depends on it is tried again when it is back."""


class EncryptedError(Exception):
    """A file is encrypted, so it never leaves the device."""
