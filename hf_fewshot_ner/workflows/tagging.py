"""Tag a corpus of any size: in flat memory, shared among processes, and resumably."""

import collections
import contextlib
import glob
import hashlib
import itertools
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..data.corpus import Document
from ..data.json_text import json_line
from ..data.report import InputError, is_out_of_memory
from ..data.segments import caption
from ..models.text_example import TaggedEntity
from ..runtime import Tagger
from .process_group import count_processes, gather, process_index

if TYPE_CHECKING:
    from ..models.pipeline_ner import NerPipeline

AnyTagger: TypeAlias = "NerPipeline | Tagger"

logger = logging.getLogger(__name__)

# One round's work for one process: enough to sort into even batches, and little to lose to a kill.
_ROUND_DOCUMENTS = 1024
_ROUND_CHARACTERS = 150_000
_SCORE_DIGITS = 6


def tag_records(tagger: AnyTagger, documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield the documents with their `entities`, in order, a round at a time.

    Every process passes the same documents, tags its share of each round, and gets the whole result.
    """
    for batch in _rounds(documents, count_processes()):
        shares = gather(_tagged(tagger, batch[process_index() :: count_processes()]))
        for rank, share in enumerate(shares):
            batch[rank :: len(shares)] = map(_with_entities, batch[rank :: len(shares)], share)
        yield batch


def _tagged(tagger: AnyTagger, documents: list[Document]) -> list[list[TaggedEntity]]:
    try:
        return tagger([document["text"] for document in documents])
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        longest = max(documents, key=lambda document: len(document["text"]))
        raise MemoryError(
            f"{caption(longest) or 'a document'}: there is not enough memory to tag its {len(longest['text']):,} "
            "characters. Cut it into smaller documents, as --unit paragraph does."
        ) from error


def _rounds(documents: Iterable[Document], processes: int) -> Iterator[list[Document]]:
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


def _with_entities(document: Document, entities: list[TaggedEntity]) -> Document:
    for entity in entities:
        entity["score"] = round(entity["score"], _SCORE_DIGITS)
    return document | {"entities": entities}


def tag_to_file(
    tagger: AnyTagger,
    documents: Iterable[Document],
    output: Path,
    finish: Callable[[Path], None],
    *,
    total: int | None = None,
) -> None:
    """Write JSON Lines to a partial file beside `output`, and hand it to `finish`. Only the main process writes.

    A later call with the same tagger keeps the partial file's records for as long as they match the documents.
    """
    is_main_process = process_index() == 0
    documents, done = iter(documents), 0
    partial = output.with_name(f"{output.name}.{_fingerprint(tagger)}.partial")
    with contextlib.ExitStack() as stack:
        if is_main_process:
            file = stack.enter_context(_open_alone(partial))
            done, documents = _skip_finished(file, documents)
        done = gather(done)[0]
        if not is_main_process:
            collections.deque(tag_records(tagger, itertools.islice(documents, done, None)), maxlen=0)
            return
        if done:
            logger.info("Resuming after %d documents.", done)
        with tqdm(desc="Tagging", total=total, initial=done, unit=" documents", mininterval=1) as bar:
            for batch in tag_records(tagger, documents):
                _append(file, batch, partial)
                bar.update(len(batch))
    finish(partial)
    partial.unlink(missing_ok=True)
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


def _append(file: BinaryIO, records: list[Document], path: Path) -> None:
    try:
        file.write("".join(map(json_line, records)).encode())
        file.flush()
        os.fsync(file.fileno())
    except OSError as error:
        with contextlib.suppress(OSError):
            file.close()  # or it would try again on the way out, and hide this message
        raise OSError(f"{path}: {error.strerror}. Run the same command again to go on from here.") from error


def _skip_finished(file: BinaryIO, documents: Iterator[Document]) -> tuple[int, Iterator[Document]]:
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


def _fingerprint(tagger: AnyTagger) -> str:
    """Tell taggers apart, so that one never goes on with another's output."""
    if isinstance(tagger, Tagger):
        return tagger.fingerprint()[:8]
    from ..models.encoder_loading import weight_digest

    model = tagger.model
    graph = [file.stat().st_size for file in getattr(model.encoder, "files", ())]
    settings = [
        tagger.entity_types,
        model.config.threshold,
        model.config.score_calibration,
        model.config.rules,
        model.config.crossed_borders,
        tagger.word_encoder.precision,
    ]
    facts = [
        weight_digest([*model.parameters(), *model.head.buffers(), *model.buffers(recurse=False)]),
        graph,
        settings,
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:8]
