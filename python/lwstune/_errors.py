"""The exceptions: one for each of the command's exit codes."""


class Error(Exception):
    """The base of lwstune's exceptions."""

    __module__ = "lwstune"


class ArgumentError(Error, ValueError):
    """An argument is wrong, or the kernel does not compile. The message names the argument."""

    __module__ = "lwstune"


class WrongOutputError(Error):
    """No candidate gave the right output, or the baseline's output proves nothing."""

    __module__ = "lwstune"


class DeviceError(Error):
    """The device or the host failed, the case does not fit the device, or no candidate ran."""

    __module__ = "lwstune"
