"""Serve a tagger or an export over HTTP."""

import argparse
import logging

from .model_flags import add_model_flags, load_tagger
from .server_flags import add_server_flags, require_web_extra

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a tagger's folder, or its name on the Hub")
    add_server_flags(parser, 8000)
    add_model_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    require_web_extra()

    from ..web.app import listen, new_server
    from ..web.serving import serving_app

    listener, url = listen(arguments.host, arguments.port)
    with listener:
        app = serving_app(load_tagger(arguments))
        logger.info("Serving at %s. Stop with Ctrl+C.", url)
        new_server(app).run([listener])
