"""Tag a corpus of any size: in flat memory, shared among processes, and resumably."""

import collections
import contextlib
import glob
import hashlib
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..data.report import InputError
from ..data.writing import json_line
from ..models.encoders import weight_digest

logger = logging.getLogger(__name__)

Record = dict[str, Any]

# One round's work for one process: enough to sort into even batches, and little to lose to a kill.
_ROUND_DOCUMENTS = 1024
_ROUND_CHARACTERS = 150_000
_SCORE_DIGITS = 6


def tag_records(tagger: Any, documents: Iterable[Record]) -> Iterator[list[Record]]:
    """Yield the documents with their `entities`, in order, a round at a time.

    Every process passes the same documents, tags its share of each round, and gets the whole result.
    """
    state = PartialState()
    for batch in _rounds(documents, state.num_processes):
        own = batch[state.process_index :: state.num_processes]
        shares = gather_object([tagger([document["text"] for document in own])])
        for rank, share in enumerate(shares):
            batch[rank :: len(shares)] = map(_with_entities, batch[rank :: len(shares)], share)
        yield batch


def end_processes() -> None:
    """Leave the process group together. One that is still open at exit can abort a run whose work is done."""
    state = PartialState()
    state.wait_for_everyone()
    state.destroy_process_group()


def _rounds(documents: Iterable[Record], processes: int) -> Iterator[list[Record]]:
    batch, size = [], 0
    try:
        for document in documents:
            batch.append(document)
            size += len(document["text"])
            if len(batch) >= processes * _ROUND_DOCUMENTS or size >= processes * _ROUND_CHARACTERS:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch  # a stream cannot be read again, so what came before the fault is still tagged
        raise
    if batch:
        yield batch


def _with_entities(document: Record, entities: list[Record]) -> Record:
    return document | {"entities": [entity | {"score": round(entity["score"], _SCORE_DIGITS)} for entity in entities]}


def tag_to_file(tagger: Any, documents: Iterable[Record], output: Path, *, total: int | None = None) -> None:
    """Write JSON Lines to a partial file that becomes `output` at the end. Only the main process writes.

    A later call with the same tagger keeps the partial file's records for as long as they match the documents.
    """
    state = PartialState()
    documents, done = iter(documents), 0
    partial = output.with_name(f"{output.name}.{_fingerprint(tagger)}.partial")
    with contextlib.ExitStack() as stack:
        if state.is_main_process:
            file = stack.enter_context(_open_alone(partial))
            done, documents = _skip_finished(file, documents)
        (done,) = broadcast_object_list([done])
        if not state.is_main_process:
            collections.deque(tag_records(tagger, itertools.islice(documents, done, None)), maxlen=0)
            return
        if done:
            logger.info("Resuming after %d documents.", done)
        with tqdm(desc="Tagging", total=total, initial=done, unit=" documents", mininterval=1) as bar:
            for batch in tag_records(tagger, documents):
                _append(file, batch, partial)
                bar.update(len(batch))
    partial.replace(output)
    for stale in output.parent.glob(f"{glob.escape(output.name)}.{'[0-9a-f]' * 8}.partial*"):
        stale.unlink()


@contextlib.contextmanager
def _open_alone(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{path}.lock").acquire(timeout=0)
    except Timeout:
        raise OSError(f"{path}: another run is writing to this output.") from None
    with lock, path.open("ab+") as file:
        yield file


def _append(file: BinaryIO, records: list[Record], path: Path) -> None:
    try:
        file.write("".join(map(json_line, records)).encode())
        file.flush()
        os.fsync(file.fileno())
    except OSError as error:
        with contextlib.suppress(OSError):
            file.close()  # or it would try again on the way out, and hide this message
        raise OSError(f"{path}: {error.strerror}. Run the same command again to go on from here.") from error


def _skip_finished(file: BinaryIO, documents: Iterator[Record]) -> tuple[int, Iterator[Record]]:
    """Cut the file at its first line that is broken or is not the next document's. Return the documents left."""
    file.seek(0)
    done = size = 0
    for line, document in zip(file, documents, strict=False):
        try:
            is_finished = line == json_line(document | {"entities": json.loads(line)["entities"]}).encode()
        except (ValueError, KeyError, TypeError):
            is_finished = False
        if not is_finished:
            documents = itertools.chain([document], documents)
            break
        done, size = done + 1, size + len(line)
    file.seek(size)
    file.truncate()
    return done, documents


def _fingerprint(tagger: Any) -> str:
    """Tell taggers apart, so that one never goes on with another's output."""
    model = tagger.model
    graph = [file.stat().st_size for file in getattr(model.encoder, "files", ())]
    facts = [weight_digest(model), model.context.tolist(), tagger.entity_types, model.config.threshold, graph]
    return hashlib.sha256(json.dumps([*facts, tagger.word_encoder.precision]).encode()).hexdigest()[:8]
