"""A tagger over HTTP, answering as Hugging Face's token-classification endpoints do."""

from typing import Annotated, Literal

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel, BeforeValidator, Field

from ..workflows.tagging import AnyTagger
from .app import answer, new_app, page
from .batching import Batcher, Options, Overloaded

MAX_TEXTS = 10_000


def _checked_inputs(inputs: object) -> object:
    if not isinstance(inputs, str) and not (isinstance(inputs, list) and all(isinstance(text, str) for text in inputs)):
        raise ValueError("it should be a text, or a list of texts")
    if isinstance(inputs, list) and len(inputs) > MAX_TEXTS:
        raise ValueError(f"it has {len(inputs):,} texts, and the limit is {MAX_TEXTS:,}")
    return inputs


class Parameters(BaseModel, extra="forbid"):
    """Entities are always whole and texts of any length are read, so the last two change nothing."""

    threshold: float | None = Field(None, ge=0, le=1, description="The least score. Default: the tagger's.")
    ignore_labels: list[str] | None = Field(None, description="Types to leave out.")
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] | None = None
    stride: int | None = None


class TaggingRequest(BaseModel):
    inputs: Annotated[str | list[str], BeforeValidator(_checked_inputs)]
    parameters: Parameters | None = None


class FoundEntity(BaseModel):
    """Offsets count code points. `rule` is there only if a term or a pattern found it."""

    entity_group: str
    word: str
    start: int
    end: int
    score: float
    rule: Literal["terms", "pattern"] | None = None


def serving_app(tagger: AnyTagger) -> FastAPI:
    app = new_app()
    batcher = Batcher(tagger)

    @app.post("/", response_model=list[FoundEntity] | list[list[FoundEntity]])
    async def tag(request: TaggingRequest) -> Response:
        """Find the entities in a text, or in each of a list of texts."""
        parameters = request.parameters or Parameters(threshold=None, ignore_labels=None)
        options = Options(parameters.threshold, tuple(parameters.ignore_labels or ()))
        texts = [request.inputs] if isinstance(request.inputs, str) else request.inputs
        try:
            found = await batcher(texts, options)
        except Overloaded:
            raise HTTPException(503, "The server is overloaded. Try again soon.", {"Retry-After": "1"}) from None
        except TimeoutError:  # its message quotes a text
            raise HTTPException(422, "A pattern of this tagger timed out on the text.") from None
        return answer(found[0] if isinstance(request.inputs, str) else found)

    @app.get("/health")
    async def health() -> Response:
        """Say that the tagger is loaded, and which types it has."""
        return answer({"status": "ok", "entity_types": tagger.entity_types})

    @app.get("/", include_in_schema=False)
    async def try_it() -> Response:
        return page("serve.html")

    return app
