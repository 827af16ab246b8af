"""Make the best tagger that type names, a few labels, raw text and some minutes allow."""

import argparse
import itertools
import time

from ..data.json_text import to_json
from ..data.report import InputError
from ..data.segments import printable
from ..evaluation.tables import aligned
from ..workflows.process_group import count_processes
from .model_flags import positive_number
from .raw_text_flags import add_raw_text_flags, read_raw_text
from .reading_flags import read_labelled
from .training_flags import add_training_flags, load_base, publish, read_training_input

# Enough to tell the language of the text.
_SAMPLE_TEXTS = 50
_SAMPLE_CHARACTERS = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_training_flags(parser)
    add_raw_text_flags(parser)
    add("--dev", nargs="+", metavar="FILE", help="labelled files that validate the stages (default: cross-validation)")
    add("--minutes", type=positive_number, default=20, metavar="N", help="the most time to take (default: 20)")
    add("--seed", type=int, default=0, help="for the order of the text, and for dropout")


def run(arguments: argparse.Namespace) -> None:
    started = time.monotonic()
    if count_processes() > 1:
        raise InputError("fit runs in one process. For several, use the command rdaner.")
    given = read_training_input(arguments)
    dev_flags = argparse.Namespace(**vars(arguments) | {"labelled_for": []})
    dev = read_labelled(arguments.dev, dev_flags) if arguments.dev else None
    texts = read_raw_text(arguments, [*arguments.examples, *(arguments.dev or ())])
    first_texts = list(itertools.islice(texts, _SAMPLE_TEXTS))

    from ..workflows.fitting import fit

    base = load_base(arguments, given, [text[:_SAMPLE_CHARACTERS] for text in first_texts])
    tagger = fit(
        given.examples,
        types=given.types,
        unlabeled=itertools.chain(first_texts, texts),
        dev=dev,
        minutes=max(arguments.minutes - (time.monotonic() - started) / 60, 1e-6),
        model=base,
        seed=arguments.seed,
        output_dir=arguments.output,
        overwrite=True,
        thin=arguments.thin,
        card_example=arguments.card_example,
    )
    facts = tagger.model.config.facts["training"]
    if arguments.json:
        print(to_json(facts["stages"], indent=2))
    else:
        print(printable(f"{aligned([facts['columns'], *facts['rows']])}\n{facts['summary']}"))
    publish(tagger, arguments)
