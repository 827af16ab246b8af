"""Make the best tagger that a few labels, raw text and some minutes allow."""

import argparse
import os
import time
from pathlib import Path

from ..data.corpus import Corpus
from ..data.raw_rows import RowReader
from ..data.report import InputError
from ..data.writing import to_json
from ..evaluation.tables import aligned
from .messages import printable
from .model_flags import load_pipeline, positive_number
from .reading_flags import read_labelled
from .training_flags import add_training_flags, prepare_push, publish, read_training_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_training_flags(parser)
    add(
        "--unlabeled",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="PATH",
        help="files or folders of text",
    )
    add("--unlabeled-column", metavar="NAME", help="the field or column that holds that text (default: detected)")
    add("--dev", nargs="+", metavar="FILE", help="labelled files that judge the stages (default: cross-validation)")
    add("--minutes", type=positive_number, default=20, metavar="N", help="the most time to take (default: 20)")
    add("--seed", type=int, default=0, help="for the order of the text, and for dropout")


def run(arguments: argparse.Namespace) -> None:
    started = time.monotonic()
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("fit runs in one process. For several, use recipes/rdaner.py.")
    examples = read_training_examples(arguments)
    is_dev = {Path(file).resolve() for file in arguments.dev or ()}
    dev_flags = argparse.Namespace(**vars(arguments) | {"labelled_for": []})
    dev = read_labelled(arguments.dev, dev_flags) if arguments.dev else None
    labelled, output = is_dev | {Path(file).resolve() for file in arguments.examples}, arguments.output.resolve()

    def is_excluded(file: Path) -> bool:
        return file.resolve() in labelled or file.resolve().is_relative_to(output)

    reader = RowReader(text_column=arguments.unlabeled_column, encoding=arguments.encoding)
    texts = Corpus(arguments.unlabeled, reader, arguments.skip_bad, is_excluded).texts()

    from ..workflows.fitting import fit

    prepare_push(arguments)
    base = load_pipeline(arguments)
    tagger = fit(
        examples,
        unlabeled=texts,
        dev=dev,
        minutes=max(arguments.minutes - (time.monotonic() - started) / 60, 1e-6),
        model=base,
        seed=arguments.seed,
        output_dir=arguments.output,
        overwrite=True,
        card_example=arguments.card_example,
    )
    facts = tagger.model.config.card["training"]
    if arguments.json:
        print(to_json(facts["stages"], indent=2))
    else:
        print(printable(f"{aligned([facts['columns'], *facts['rows']])}\n{facts['summary']}"))
    publish(tagger, arguments, card_example=arguments.card_example)
