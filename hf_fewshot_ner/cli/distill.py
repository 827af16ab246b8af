"""Train a small, fast tagger to tag as a big one does."""

import argparse
import logging
import time
from collections.abc import Mapping
from pathlib import Path

from ..data.json_text import to_json
from ..data.report import InputError
from ..evaluation.tables import aligned
from .model_flags import add_model_flags, load_adapted_pipeline, positive_number
from .outputs import check_folder
from .raw_text_flags import add_raw_text_flags, read_raw_text
from .reading_flags import add_reading_flags, read_labelled

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the teacher: a tagger's folder, or its name on the Hub")
    add("examples", nargs="*", metavar="EXAMPLES", help="labelled files or folders, for the student to learn too")
    add_raw_text_flags(parser, required=True)
    add("--output", "-o", type=Path, required=True, metavar="DIR", help="where to save the student")
    add("--student", default="starter-small", metavar="NAME", help="a starter or an encoder (default: starter-small)")
    add("--minutes", type=positive_number, default=10, metavar="N", help="about the most time to take (default: 10)")
    add("--seed", type=int, default=0, help="for the order of the text")
    add("--json", action="store_true", help="print the comparison as JSON")
    add("--overwrite", action="store_true", help="save even into a folder that holds other work")
    add_model_flags(parser, threshold_help="saved with the student (default: the teacher's)")
    add_reading_flags(parser, ("snap", "split"))


def run(arguments: argparse.Namespace) -> None:
    started = time.monotonic()
    if arguments.output.resolve() == Path(arguments.model).resolve():
        raise InputError(f"{arguments.output}: this is the teacher. Save the student to another folder.")
    check_folder(arguments.output, overwrite=arguments.overwrite, is_ours=_is_student)
    examples = read_labelled(arguments.examples, arguments) if arguments.examples else []
    texts = read_raw_text(arguments, arguments.examples)

    from ..workflows.distilling import distill

    teacher = load_adapted_pipeline(arguments)
    minutes = max(arguments.minutes - (time.monotonic() - started) / 60, 1e-6)
    student = distill(teacher, texts, examples, student=arguments.student, minutes=minutes, seed=arguments.seed)
    student.save_pretrained(arguments.output, overwrite=True)
    facts = student.model.config.facts["training"]
    if arguments.json:
        print(to_json(facts, indent=2))
    else:
        print(f"{aligned([facts['columns'], *facts['rows']])}\n{facts['summary']}")
    logger.info("Saved the student to %s. `hf-fewshot-ner export --int8` makes it faster still.", arguments.output)


def _is_student(config: Mapping[str, object]) -> bool:
    card = config.get("card")
    return isinstance(card, dict) and "agreement" in card.get("training", {}) and not config.get("onnx_encoder")
