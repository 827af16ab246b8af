"""The processes of `accelerate launch`. One process alone imports no torch."""

import os
from typing import TypeVar

Shared = TypeVar("Shared")


def count_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def process_index() -> int:
    return int(os.environ.get("RANK", 0)) if count_processes() > 1 else 0


def gather(own: Shared) -> list[Shared]:
    """Give every process what each one has, in their order."""
    if count_processes() == 1:
        return [own]
    from accelerate.utils import gather_object

    return gather_object([own])


def end_processes() -> None:
    """Leave the process group together. One that is still open at exit can abort a run whose work is done."""
    if count_processes() > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
        PartialState().destroy_process_group()
