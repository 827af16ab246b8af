"""Export a tagger to ONNX. The other commands take the result as MODEL."""

import argparse
import logging
from pathlib import Path

from .model_flags import add_checkpoint_flags, load_pipeline
from .outputs import check_folder

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a checkpoint's folder, or its name on the Hub")
    add("--output", "-o", type=Path, required=True, metavar="DIR", help="where to save the export")
    add("--int8", action="store_true", help="quantise the encoder: smaller and faster, with slightly other results")
    add("--overwrite", action="store_true", help="save even into a folder that holds other work")
    add_checkpoint_flags(parser)
    parser.set_defaults(device="cpu", precision="fp32", threshold=None)


def run(arguments: argparse.Namespace) -> None:
    check_folder(
        arguments.output, overwrite=arguments.overwrite, is_ours=lambda config: bool(config.get("onnx_encoder"))
    )

    from ..backends.onnx_export import export_onnx

    export_onnx(load_pipeline(arguments), arguments.output, int8=arguments.int8, overwrite=True)
    logger.info("Saved the export to %s.", arguments.output)
