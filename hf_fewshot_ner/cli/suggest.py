"""Pick the sentences that are most worth labelling next, with the tagger's guesses to correct."""

import argparse
from pathlib import Path

from ..data.corpus import Corpus
from ..data.reading import read_examples
from ..data.report import InputError
from .example_outputs import KINDS, write_examples
from .model_flags import add_model_flags, load_pipeline
from .outputs import check_file
from .reading_flags import add_text_flags, row_reader

_STARTER = "starter"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=f"a tagger; or for a first batch, `{_STARTER}` or another unadapted checkpoint")
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="files or folders of text, or - for standard input")
    add("--count", "-n", type=int, default=20, metavar="N", help="how many sentences (default: 20)")
    add(
        "--exclude",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="FILE",
        help="labelled or test files, whose sentences are never suggested",
    )
    add("--to", choices=KINDS, help="default: label-studio for an output such as x.json, and otherwise jsonl")
    add("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace an output that exists")
    add("--max-sentences", type=int, default=5000, metavar="N", help="choose among a draw of so many (default: 5000)")
    add("--seed", type=int, default=0, help="for that draw")
    add_model_flags(parser, threshold_help="leave out guesses that score lower")
    add_text_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.count, arguments.max_sentences) < 1:
        raise InputError("--count and --max-sentences must be at least 1.")
    output, inputs = arguments.output, [*arguments.inputs, *arguments.exclude]
    if output:
        check_file(output, inputs, overwrite=arguments.overwrite)
    not_text = {path.resolve() for path in (*arguments.exclude, output) if path}
    corpus = Corpus(
        arguments.inputs, row_reader(arguments), arguments.skip_bad, lambda file: file.resolve() in not_text
    )
    corpus.check()
    excluded = [text for path in arguments.exclude for text in _texts(path)]

    from ..workflows.suggesting import suggest

    if arguments.model == _STARTER and not Path(_STARTER).exists():
        arguments.model = None
    tagger = load_pipeline(arguments)
    options = {name: getattr(arguments, name) for name in ("count", "max_sentences", "seed")}
    chosen = suggest(tagger, (document["text"] for document in corpus), exclude=excluded, **options)
    kind = arguments.to or ("label-studio" if output and output.suffix.lower() == ".json" else "jsonl")
    write_examples(chosen, tagger.entity_types, kind, output, inputs=inputs, overwrite=arguments.overwrite)


def _texts(path: Path) -> list[str]:
    """Only the texts matter, so a file without labels will do."""
    try:
        return [example.text for example in read_examples(path)]
    except InputError as error:
        try:
            texts = list(Corpus([path]).texts())
        except InputError:
            raise error from None
        # Markup that could not be read would hide its sentences.
        if not texts or any("](" in text for text in texts):
            raise
        return texts
