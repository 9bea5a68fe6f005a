"""End a fairseq command as our own end: with one line for an expected error."""

import os
import sys
from pathlib import Path
from types import TracebackType

from fairseq_eds.errors import Error, describe
from fairseq_eds.files import end_on_closed_pipe


def report_in_one_line(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, BrokenPipeError):
        os._exit(end_on_closed_pipe())
    if isinstance(error, UnicodeError):
        error = Error(f"the input is not UTF-8 text ({error})")
    if isinstance(error, Error | OSError):
        print(f"{Path(sys.argv[0]).name}: {describe(error)}", file=sys.stderr)
    elif not isinstance(error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, traceback)
