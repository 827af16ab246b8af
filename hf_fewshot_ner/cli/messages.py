"""Progress, warnings and errors on standard error. Imports no torch."""

import contextlib
import logging
import os
import re
import sys
from collections.abc import Iterator

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a user's text cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


@contextlib.contextmanager
def user_messages() -> Iterator[None]:
    """Show the package's log, and end on bad input with one message. HF_FEWSHOT_NER_DEBUG=1 keeps the traceback."""
    logger = logging.getLogger("hf_fewshot_ner")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    level, propagates = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except (ValueError, OSError, FloatingPointError, ModuleNotFoundError) as error:
        if os.environ.get("HF_FEWSHOT_NER_DEBUG"):
            raise
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates
