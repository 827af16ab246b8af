"""Keep each round's weak labels in a file, which a user may correct before running the recipe again."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from ..data.formats import json_files
from ..data.own_outputs import file_digest, is_as_written, mark_as_written
from ..data.reading import read_examples
from ..data.report import InputError, quote_all
from ..models.checkpoint_atomic import atomic_file
from ..models.text_example import Example, as_example, entity_types
from ..models.text_sentences import labelled_sentences

logger = logging.getLogger(__name__)


def write_weak_labels(path: Path, examples: Sequence[Example]) -> None:
    if path.is_file() and not is_as_written(path):
        kept = path.rename(path.with_stem(f"{path.stem}_corrected_{file_digest(path)[:8]}"))
        logger.warning("The teacher or the pool has changed. Your corrections are kept in %s, and are not used.", kept)
    with atomic_file(path) as file:
        file.writelines(json_files.write(examples))
    mark_as_written(path)


def read_weak_labels(path: Path, types: Sequence[str]) -> list[Example]:
    if is_as_written(path):
        return [as_example(json.loads(line)) for line in path.read_bytes().splitlines()]
    logger.info("%s has been corrected, and is used as it stands.", path)
    corrected = labelled_sentences(read_examples(path))
    if unknown := sorted(set(entity_types(corrected)) - set(types)):
        raise InputError(f"{path}: the seed has no type {quote_all(unknown)}. Add examples of it to train_file.")
    return corrected
