"""Label text in the browser, with a tagger that learns from each answer."""

import argparse
import contextlib
import logging
import sys
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from ..data.corpus import Corpus
from ..data.report import InputError
from ..data.type_files import read_types
from ..labelling.answers import AnswerFile
from ..labelling.desk import Desk
from ..labelling.passages import draw_passages
from .model_flags import add_model_flags, load_pipeline
from .outputs import check_file
from .reading_flags import add_text_flags, text_options
from .server_flags import add_server_flags, require_web_extra

logger = logging.getLogger(__name__)

# A large text gives another draw of passages after this many answers, once the command is started again.
_ANSWERS_PER_DRAW = 1000
_THREAD_SWITCH_SECONDS = 0.001


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="TEXTS", help="files or folders of text, or - for standard input")
    add("--types", metavar="A,B", help="the types' names, or a YAML file that adds descriptions, terms and patterns")
    add(
        "--output",
        "-o",
        type=Path,
        required=True,
        metavar="FILE",
        help="the labels; the same command goes on from them",
    )
    add("--model", metavar="NAME", help="starter (the default), starter-small, starter-multilingual or a checkpoint")
    add("--save-to", type=Path, metavar="DIR", help="where the page saves the tagger (default: beside the labels)")
    add("--nested", choices=("outermost", "keep"), default="outermost", help="with keep, entities may lie in others")
    add("--no-browser", action="store_true", help="only print the page's address")
    add_server_flags(parser, 8765)
    add_model_flags(parser, threshold_help="leave out guesses that score lower")
    add_text_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    if output.suffix.lower() != ".jsonl":
        raise InputError(f"{output}: the labels are written as JSON Lines, so name the file .jsonl.")
    check_file(output, arguments.inputs, overwrite=True)
    require_web_extra()

    from ..web.app import listen, new_server
    from ..web.labelling_app import Labelling, labelling_app

    with _alone_with(output):
        folder = arguments.save_to or output.with_name(f"{output.stem}-tagger")
        desk = _open_desk(arguments, folder)
        is_nested = arguments.nested == "keep" or any(example.inner_entities for example in desk.examples)
        labelling = Labelling(desk, folder, is_nested)
        listener, url = listen(arguments.host, arguments.port)
        server = new_server(labelling_app(labelling, arguments.host))
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)  # so that learning cannot hold a request up
        serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
        serving.start()
        logger.info("Label at %s. Each answer goes to %s. Stop with Ctrl+C.", url, output)
        if not arguments.no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

        from ..labelling.learner import Learner

        labelling.learner = Learner(desk, load_pipeline(arguments))
        labelling.learner.run(lambda: not serving.is_alive())


def _open_desk(arguments: argparse.Namespace, tagger_folder: Path) -> Desk:
    given = {} if arguments.types is None else read_types(arguments.types)
    file = AnswerFile(arguments.output)

    def is_output(path: Path) -> bool:
        return path.resolve() == arguments.output.resolve() or path.resolve().is_relative_to(tagger_folder.resolve())

    corpus = Corpus(arguments.inputs, text_options(arguments), arguments.unit, arguments.skip_bad, is_output)
    passages = draw_passages(corpus.documents(), seed=len(file.answers) // _ANSWERS_PER_DRAW)
    if not passages:
        raise InputError(f"{', '.join(map(str, arguments.inputs))}: there is no text to label.")
    return Desk(file, passages, given)


@contextlib.contextmanager
def _alone_with(output: Path) -> Iterator[None]:
    place = output.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(place.with_name(f".{place.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{output}: another `label` is writing to it. Use its page, or stop it.") from None
    with lock:
        yield
