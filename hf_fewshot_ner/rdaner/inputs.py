"""Read a run's seed, dev and test labels, its pool and its domain corpus."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..data.corpus import Corpus
from ..data.formats.fields import text_field
from ..data.options import ReadOptions
from ..data.pool import pool_sentences, sentence_keys
from ..data.reading import SAMPLE_FILE, read_examples
from ..data.report import InputError, quote_all
from ..evaluation.cross_validation import Fold, split_folds
from ..models.text_example import Example, entity_types
from ..models.text_sentences import labelled_sentences, text_key
from .arguments import DataArguments

logger = logging.getLogger(__name__)

_HELD_OUT_FOLDS = 5
_SAMPLE_SEED_SIZE = 100


@dataclass(frozen=True)
class Inputs:
    seed: list[Example]
    dev: list[Example]
    test: list[Example]
    pool: list[Example]


def uses_sample(data: DataArguments) -> bool:
    files = data.train_file, data.validation_file, data.test_file, data.unlabeled_file, data.domain_corpus
    return not (any(files) or data.domain_dataset_name)


def read_inputs(data: DataArguments, seed: int, *, needs_dev: bool) -> Inputs:
    train, dev, test = (_labelled(data, files) for files in (data.train_file, data.validation_file, data.test_file))
    size = data.seed_size
    if uses_sample(data):
        train, test = _hold_out(labelled_sentences(read_examples(SAMPLE_FILE)))
        train, dev = _hold_out(train)
        size = size or (None if data.seed_fraction else _SAMPLE_SEED_SIZE)
    sentences, held_out = labelled_sentences(train), sentence_keys([*dev, *test])
    unseen = [sentence for sentence in sentences if text_key(sentence.text) not in held_out]
    if len(unseen) < len(sentences):
        logger.warning(
            "Training sentences left out because they also occur in dev or test: %d", len(sentences) - len(unseen)
        )
    size = size or max(1, round((data.seed_fraction or 1) * len(unseen)))
    if size > len(unseen):
        raise InputError(f"The seed needs {size} sentences, and the training data has {len(unseen)}.")
    shuffled = _shuffled(unseen, seed)
    labelled = shuffled[:size]
    if not entity_types(labelled):
        raise InputError("The seed holds no entity, so there is nothing to learn.")

    texts = itertools.chain(
        (sentence.text for sentence in shuffled[size:]), _corpus(data, data.unlabeled_file, None).texts()
    )
    pool = pool_sentences(texts, {"the seed": labelled, "dev": dev, "test": test}, data.max_pool_sentences)
    if not dev and needs_dev and pool:
        labelled, dev = _hold_out(labelled)
        logger.warning(
            "With no validation_file, %d of the seed's sentences are held out to choose the round.", len(dev)
        )
    for name, examples in (("dev", dev), ("test", test)):
        if absent := sorted(set(entity_types(examples)) - set(entity_types(labelled))):
            logger.warning(
                "The seed lacks these %s types, so their mentions count as missed: %s", name, quote_all(absent)
            )
    if dev and not entity_types(dev):
        raise InputError("The dev data holds no entity, so it cannot tell one round from another.")
    if data.max_validation_sentences:
        dev = _shuffled(dev, 0)[: data.max_validation_sentences]
    return Inputs(labelled, dev, test, pool)


def domain_texts(data: DataArguments) -> Iterator[str]:
    # A line at a time, so that no file is ever held whole.
    files = _corpus(data, data.domain_corpus, "line").texts()
    return itertools.chain(files, _dataset_texts(data) if data.domain_dataset_name else ())


def _labelled(data: DataArguments, files: Sequence[str] | None) -> list[Example]:
    if not files:
        return []
    return read_examples(
        _paths(data, files),
        text_column=data.text_column_name,
        label_column=data.label_column_name,
        label_names=data.label_names,
        encoding=data.encoding,
        skip_bad=data.skip_bad,
    )


def _paths(data: DataArguments, files: Sequence[str] | None) -> list[Path]:
    return [Path(data.data_dir or "", file) for file in files or ()]


def _corpus(data: DataArguments, files: Sequence[str] | None, unit: str | None) -> Corpus:
    options = ReadOptions(text_column=data.unlabeled_column_name, encoding=data.encoding)
    return Corpus(_paths(data, files), options, unit, data.skip_bad)


def _dataset_texts(data: DataArguments) -> Iterator[str]:
    from datasets import load_dataset

    name = str(data.domain_dataset_name)
    source = str(local) if (local := Path(data.data_dir or "", name)).exists() else name
    try:
        dataset = load_dataset(source, data.domain_dataset_config_name, split=data.domain_dataset_split, streaming=True)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"The dataset {name!r} cannot be loaded: {error}") from error
    for number, row in enumerate(dataset, start=1):
        text = row.get(text_field(row, data.unlabeled_column_name))
        if not isinstance(text, str | list):
            raise InputError(
                f"The dataset {name!r}, row {number}: no text. Name its column with --unlabeled_column_name."
            )
        yield text if isinstance(text, str) else " ".join(text)


def _shuffled(examples: Sequence[Example], seed: int) -> list[Example]:
    return [examples[index] for index in np.random.RandomState(seed % 2**32).permutation(len(examples))]


def _hold_out(sentences: Sequence[Example]) -> Fold:
    folds = split_folds(sentences, _HELD_OUT_FOLDS)
    if not folds:
        raise InputError("The seed is too small to hold out a part. Give a validation_file, or pass --max_rounds 0.")
    # The first fold has the rarest type's first mention, which training needs most.
    return folds[-1]
