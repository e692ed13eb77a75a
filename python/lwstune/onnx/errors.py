"""The two ways in which making a suite can fail."""


class InputError(Exception):
    """The model or an option is unusable."""


class LeftOut(Exception):
    """One node has no case. The message is what follows the node's name in a sentence."""
