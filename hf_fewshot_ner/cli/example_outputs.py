"""Write examples to a file or to standard output, in the form that was asked for."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from ..data.writing import label_studio_config, to_conll, to_doccano, to_jsonl, to_label_studio
from ..models.atomic import atomic_file
from ..models.example import Example
from .outputs import check_file

logger = logging.getLogger(__name__)

KINDS = ("jsonl", "conll", "label-studio", "doccano")
_WRITERS = {"jsonl": to_jsonl, "label-studio": to_label_studio, "doccano": to_doccano}


def write_examples(
    examples: Sequence[Example],
    types: Sequence[str],
    kind: str,
    output: Path | None,
    *,
    inputs: Sequence[str | Path],
    overwrite: bool,
    scheme: str = "IOB2",
) -> None:
    """Label Studio's tasks come with a labelling config for the types."""
    # Built whole first, so that a fault leaves no half on standard output.
    content = "".join(to_conll(examples, scheme) if kind == "conll" else _WRITERS[kind](examples))
    config = label_studio_config(types) if kind == "label-studio" and types else None
    if output is None:
        sys.stdout.write(content)
        if config:
            logger.info("Label Studio's labelling config for these tasks:\n%s", config)
        return
    files = {output: content} | ({output.with_suffix(".config.xml"): config} if config else {})
    for path, text in files.items():
        if not (path.is_file() and path.read_bytes() == text.encode("utf-8", "replace")):
            check_file(path, inputs, overwrite=overwrite)
    for path, text in files.items():
        with atomic_file(path) as file:
            file.write(text)
        logger.info("Wrote %s.", path)
