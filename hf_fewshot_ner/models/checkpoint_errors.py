"""Report a checkpoint that cannot be used in one message, and keep the loaders' own output off the screen."""

import contextlib
import threading
from collections.abc import Iterator

from transformers.utils import logging

from .checkpoint_files import CheckpointError

_LONGEST_CHAIN = 10
_NOT_FOUND = ("RepositoryNotFound", "HFValidation")
_UNREACHABLE = ("Connect", "Timeout", "LocalEntryNotFound", "OfflineMode", "Proxy")
_DAMAGED = ("Safetensor", "JSONDecode", "Unpickling")
# transformers' verbosity belongs to the process. Two threads that changed it at once would restore each other's value.
_QUIET_LOCK = threading.RLock()


@contextlib.contextmanager
def loading(name: object) -> Iterator[None]:
    """Turn whatever a loader raises into a `CheckpointError` that names the checkpoint."""
    try:
        with quiet():
            yield
    except CheckpointError:
        raise
    except Exception as error:  # safetensors, tokenizers and the Hub client each have exceptions of their own
        raise CheckpointError(f"{name}: {_cause(error)}") from error


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Hide transformers' tables and progress bars. Downloads have their own bars, which stay."""
    with _QUIET_LOCK:
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            logging.set_tqdm_hook(hook)


def _cause(error: BaseException) -> str:
    kinds = _kinds_in_chain(error)
    if any(kind in kinds for kind in _NOT_FOUND):
        return "no such folder, and no such model on the Hugging Face Hub. For a private one, run `hf auth login`."
    if any(kind in kinds for kind in _UNREACHABLE):
        return (
            "no such folder, the model is not in the cache, and the Hugging Face Hub cannot be reached. "
            "Check the name and the network."
        )
    first_line = str(error).strip().split("\n")[0]
    if any(kind in kinds for kind in _DAMAGED):
        return f"the checkpoint is damaged. {first_line}"
    return f"it cannot be loaded. {first_line}"


def _kinds_in_chain(error: BaseException | None) -> str:
    """Return the class names of an exception and of those that led to it."""
    names: list[str] = []
    while error is not None and len(names) < _LONGEST_CHAIN:
        names.append(type(error).__name__)
        error = error.__cause__ or error.__context__
    return " ".join(names)
