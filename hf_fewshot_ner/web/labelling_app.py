"""The routes of the labelling page."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel, Field

from ..labelling.desk import RANDOM_EVERY, Conflict, Desk, Offer
from ..models.text_example import Entity, count_mentions
from .app import answer, new_app, page
from .origins import SameOriginOnly

if TYPE_CHECKING:
    from ..labelling.learner import Learner

_LISTED_ANSWERS = 100
_MOST_TRIED_CHARACTERS = 20_000


@dataclass
class Labelling:
    """The page opens before the model has loaded, so the `learner` comes later."""

    desk: Desk
    tagger_folder: Path
    is_nested: bool = False
    learner: "Learner | None" = None


class Acceptance(BaseModel):
    entities: list[Entity]
    revision: str | None = None


class TypeChange(BaseModel):
    old_name: str | None = None
    name: str = Field(max_length=100)
    description: str = ""


class Trial(BaseModel):
    inputs: str = Field(max_length=_MOST_TRIED_CHARACTERS)


def labelling_app(labelling: Labelling, host: str) -> FastAPI:
    app = new_app(docs_url=None, openapi_url=None)
    app.add_middleware(SameOriginOnly, host=host)
    desk = labelling.desk

    @contextlib.contextmanager
    def at_desk() -> Iterator[None]:
        with _explained(), desk.lock:
            desk.refresh()
            yield

    def learner() -> "Learner":
        if labelling.learner is None:
            raise HTTPException(503, "The model is still loading.")
        return labelling.learner

    @app.get("/")
    def show_page() -> Response:
        return page("label.html")

    @app.get("/api/state")
    def state() -> Response:
        with at_desk():
            return answer(_state(labelling))

    @app.get("/api/next")
    def next_passage() -> Response:
        with at_desk():
            offer = desk.next_offer() if desk.advice else None
            return answer({"is_ready": desk.advice is not None, "passage": offer and _shown(offer)})

    @app.get("/api/answers")
    def list_answers(search: str = "") -> Response:
        with at_desk():
            keys = _matching(desk, search.casefold())
            return answer({"total": len(keys), "answers": [_shown(desk.offer(key)) for key in keys[:_LISTED_ANSWERS]]})

    @app.get("/api/previous")
    def previous_answer(before: str = "") -> Response:
        with at_desk():
            keys = list(itertools.takewhile(lambda key: key != before, desk.file.answers))
            return answer(_shown(desk.offer(keys[-1])) if keys else None)

    @app.get("/api/passages/{key}")
    def show_passage(key: str) -> Response:
        with at_desk():
            return answer(_shown(desk.offer(key)))

    @app.put("/api/answers/{key}")
    def accept(key: str, given: Acceptance) -> Response:
        with at_desk():
            return answer(_shown(desk.accept(key, given.entities, revision=given.revision)))

    @app.delete("/api/answers/{key}")
    def withdraw(key: str, revision: str | None = None) -> Response:
        with at_desk():
            desk.withdraw(key, revision)
            return answer({})

    @app.put("/api/skipped/{key}")
    def skip(key: str) -> Response:
        with at_desk():
            desk.skip(key)
            return answer({})

    @app.post("/api/types")
    def set_type(change: TypeChange) -> Response:
        with at_desk():
            desk.set_type(change.old_name, change.name, change.description)
            return answer(_state(labelling))

    @app.post("/api/try")
    def try_text(trial: Trial) -> Response:
        with _explained():
            return answer(learner().tag(trial.inputs))

    @app.post("/api/save")
    def save() -> Response:
        with _explained():
            learner().save(labelling.tagger_folder)
            return answer({"folder": str(labelling.tagger_folder)})

    return app


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Conflict as error:
        raise HTTPException(409, str(error)) from None
    except KeyError:
        raise HTTPException(404, "This passage is not in the text any more. Reload the page.") from None
    except ValueError as error:
        raise HTTPException(422, str(error)) from None
    except OSError as error:
        raise HTTPException(500, str(error)) from None


def _state(labelling: Labelling) -> dict[str, object]:
    desk = labelling.desk
    mentions = count_mentions(desk.examples)
    types = desk.definitions.items()
    return {
        "types": [{"name": name, "description": own.description, "mentions": mentions[name]} for name, own in types],
        "answers": len(desk.file.answers),
        "left": desk.count_open(),
        "version": desk.version,
        "learned_version": desk.advice and desk.advice.version,
        "is_learning": desk.advice is None or desk.advice.version != desk.version,
        "is_nested": labelling.is_nested,
        "curve": desk.notes.curve,
        "random_every": RANDOM_EVERY,
        "output": str(desk.file.path),
    }


def _matching(desk: Desk, search: str) -> list[str]:
    """Return the ids of the answers whose text or types hold the search, the latest first."""
    keys = []
    for key, own in reversed(desk.file.answers.items()):
        fields = own.example.text, *(entity.type for entity in own.example.all_entities)
        if any(search in field.casefold() for field in fields):
            keys.append(key)
    return keys


def _shown(offer: Offer) -> dict[str, object]:
    sentence = offer.passage.sentence
    return {
        "id": offer.id,
        "text": sentence.text,
        "words": sentence.words,
        "entities": [entity._asdict() for entity in offer.entities],
        "before": offer.passage.before,
        "after": offer.passage.after,
        "place": offer.passage.place,
        "revision": offer.revision,
        "is_random": offer.is_random,
    }
