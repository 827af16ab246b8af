"""Progress, warnings and errors on standard error. Imports no torch."""

import contextlib
import importlib.util
import logging
import os
import sys
from collections.abc import Iterator

from ..data.report import is_out_of_memory
from ..data.segments import printable

_USERS_ERRORS = (ValueError, OSError, FloatingPointError, ModuleNotFoundError)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


def _message(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        limit = "" if importlib.util.find_spec("torch") else " Without torch, only an export can be run."
        return f"this needs {error.name}, which is not installed.{limit}"
    if isinstance(error, _USERS_ERRORS) or (type(error) is MemoryError and str(error)):
        return str(error)
    return "there is not enough memory. Use shorter documents, fewer at a time, or --model starter-small."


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
    except Exception as error:
        if os.environ.get("HF_FEWSHOT_NER_DEBUG") or not (isinstance(error, _USERS_ERRORS) or is_out_of_memory(error)):
            raise
        print(f"Error: {printable(_message(error))}", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates
