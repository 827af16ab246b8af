"""Write examples to a file or to standard output, in the form that was asked for."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from ..data.formats.label_studio import labelling_config
from ..data.formats.registry import WRITERS
from ..data.report import InputError
from ..models.checkpoint_atomic import atomic_path
from ..models.text_example import Example
from .outputs import check_file

logger = logging.getLogger(__name__)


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
    writer = WRITERS[kind]
    # Built whole first, so that a fault leaves no half on standard output.
    written = writer.write(examples, scheme)
    content = written if isinstance(written, bytes) else "".join(written)
    config = labelling_config(types) if kind == "label-studio" and types else None
    if output is None:
        if isinstance(content, bytes):
            raise InputError(f"{writer.title} is not text, so name a file with --output.")
        sys.stdout.write(content)
        if config:
            logger.info("Label Studio's labelling config for these tasks:\n%s", config)
        return

    files = {output: _as_bytes(content)}
    if config:
        files[output.with_suffix(".config.xml")] = _as_bytes(config)
    for path, data in files.items():
        if not (path.is_file() and path.read_bytes() == data):
            check_file(path, inputs, overwrite=overwrite)
    for path, data in files.items():
        with atomic_path(path) as staged:
            staged.write_bytes(data)
    logger.info("Wrote %s, as %s.", " and ".join(map(str, files)), writer.title)


def _as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")
