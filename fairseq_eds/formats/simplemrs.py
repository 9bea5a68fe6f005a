"""SimpleMRS, which PyDelphin reads and reduces to EDS. Read only."""

import warnings
from collections.abc import Iterable, Iterator

from fairseq_eds.errors import FormatError
from fairseq_eds.formats.records import STRING, Record, bracketed
from fairseq_eds.graph import Graph


def split(lines: Iterable[str]) -> Iterator[Record]:
    return bracketed(lines, "[]", STRING)


def decode(source: str) -> Graph:
    from delphin import eds
    from delphin.codecs import simplemrs
    from delphin.exceptions import PyDelphinException, PyDelphinSyntaxError

    from fairseq_eds.formats.pydelphin import from_eds

    try:
        with warnings.catch_warnings(action="ignore", category=eds.EDSWarning):
            return from_eds(eds.from_mrs(simplemrs.decode(source), predicate_modifiers=True))
    except PyDelphinSyntaxError as error:
        line = (error.lineno or 1) - 1
        raise FormatError(f"the MRS does not parse: {error.message}", line) from None
    except StopIteration:
        raise FormatError("the MRS does not parse: it ends too early") from None
    # PyDelphin meets an ill-formed MRS with whichever error comes first.
    except (PyDelphinException, LookupError, ValueError, TypeError, AssertionError) as error:
        raise FormatError(f"the MRS is ill-formed: {error!r}") from None
