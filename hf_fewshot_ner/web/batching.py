"""Tag concurrent requests together, and refuse more than can be tagged soon."""

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from ..models.text_example import TaggedEntity
from ..workflows.tagging import AnyTagger

MAX_WAITING_REQUESTS = 256
MAX_WAITING_CHARACTERS = 1_000_000

_BATCH_CHARACTERS = 20_000

Found = list[list[TaggedEntity]]


class Overloaded(Exception):
    """The queue is full."""


class Options(NamedTuple):
    threshold: float | None = None
    ignore_labels: tuple[str, ...] = ()


@dataclass
class _Job:
    texts: list[str]
    options: Options
    size: int
    result: asyncio.Future[Found]


class Batcher:
    """One thread tags. Whatever arrives meanwhile is its next batch, so a lone request never waits."""

    def __init__(self, tagger: AnyTagger) -> None:
        self._tagger = tagger
        self._waiting: deque[_Job] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, texts: list[str], options: Options) -> Found:
        size = sum(map(len, texts)) + len(texts)
        waiting_size = sum(job.size for job in self._waiting)
        if len(self._waiting) >= MAX_WAITING_REQUESTS or (
            self._waiting and waiting_size + size > MAX_WAITING_CHARACTERS
        ):
            raise Overloaded
        job = _Job(texts, options, size, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await asyncio.shield(job.result)

    async def _work(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft()]
            size = batch[0].size
            while self._waiting and self._waiting[0].options == batch[0].options:
                size += self._waiting[0].size
                if size > _BATCH_CHARACTERS:
                    break
                batch.append(self._waiting.popleft())
            await self._answer(batch)

    async def _answer(self, batch: list[_Job]) -> None:
        texts = [text for job in batch for text in job.texts]
        try:
            found = iter(await asyncio.to_thread(lambda: self._tagger(texts, **batch[0].options._asdict())))
        except Exception as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
                return
            for job in batch:  # one text's fault must not fail the other requests
                await self._answer([job])
            return
        for job in batch:
            job.result.set_result([next(found) for _ in job.texts])
