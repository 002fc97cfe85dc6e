"""What to tell someone whose log was not recognised. It depends on how the log was given."""

from typing import NamedTuple


class Advice(NamedTuple):
    choose: str
    """How a format is named there, with `{}` for its name."""
    extend: str
    """How to read a format that is not built in."""


_ENTRY_POINT = "a converter as a `potato.trace_converters` entry point"
_CONVERT_FIRST = "convert the log first, with `potato convert --plugin FILE`"

COMMAND = Advice(
    "--input-format {}",
    "`potato convert --list-formats` shows what can be read, and --plugin adds a converter of "
    "your own.",
)
REQUEST = Advice("`?format={}`", f"Install {_ENTRY_POINT} on the server, or {_CONVERT_FIRST}.")
DATA_FILE = Advice("`type: {}`", f"Install {_ENTRY_POINT}, or {_CONVERT_FIRST}.")
