"""Share work and its results among the processes of a run."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from accelerate import PartialState
from accelerate.utils import gather_object

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_main_process(work: Callable[[], Result]) -> Result:
    """Give every process the result. They get an error too, or they would wait for ever."""
    state = PartialState()
    if state.num_processes == 1:
        return work()
    outcome: tuple[Result | None, Exception | None] = None, None
    if state.is_main_process:
        try:
            outcome = work(), None
        except (OSError, ValueError) as failure:
            outcome = None, failure
    result, error = gather_object([outcome])[0]
    if error:
        raise error
    return result


def own_tasks(step: int, tasks_per_step: int) -> range:
    """Return the numbers of this process's tasks. A step has the same ones however many processes share them."""
    state = PartialState()
    if tasks_per_step < state.num_processes:
        raise ValueError(
            f"tasks_per_step is {tasks_per_step}, "
            f"which leaves some of the {state.num_processes} processes without a task."
        )
    first = step * tasks_per_step
    return range(first + state.process_index, first + tasks_per_step, state.num_processes)


def map_in_shards(work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
    """Each process maps its share of the items, and all get every result, in order."""
    state = PartialState()
    shards = gather_object([list(work(items[state.process_index :: state.num_processes]))])
    return [shards[index % len(shards)][index // len(shards)] for index in range(len(items))]


@contextlib.contextmanager
def process_group() -> Iterator[None]:
    """Close the group when the work is done. Left open, it can abort a process on its way out."""
    yield
    PartialState().wait_for_everyone()
    PartialState().destroy_process_group()
