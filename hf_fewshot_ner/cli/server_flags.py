"""The flags of the commands that listen on a port."""

import argparse
import importlib.util


def add_server_flags(parser: argparse.ArgumentParser, port: int) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1, this computer alone)")
    add("--port", type=int, default=port, metavar="N", help=f"0 takes any that is free (default: {port})")


def require_web_extra() -> None:
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise ModuleNotFoundError("This command needs the package's `web` extra: pip install fastapi uvicorn")
