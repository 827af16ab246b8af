"""A spaCy component that sets `doc.ents`. Every spaCy pipeline imports this file, so the model loads late."""

import contextlib
import functools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch

from ..models.text_example import TaggedEntity

if TYPE_CHECKING:
    from ..models.pipeline_ner import NerPipeline

logger = logging.getLogger(__name__)


class NerComponent:
    """A span has `span._.score` and `span._.rule`. A nested tagger also puts both levels in `doc.spans["sc"]`."""

    def __init__(self, model: str, threshold: float | None, device: str | None, overwrite_ents: bool) -> None:
        self.model = model
        self.threshold = threshold
        self.device = device
        self.overwrite_ents = overwrite_ents
        self._has_warned = False
        for name in ("score", "rule"):
            if not Span.has_extension(name):
                Span.set_extension(name, default=None)

    @functools.cached_property
    def tagger(self) -> "NerPipeline":
        """Loaded on first use, since `spacy.load` makes the component before it says where its files are."""
        from .loading import load_any

        tagger = load_any(self.model, device=self.device, threshold=self.threshold)
        tagger.model.require_types()
        return tagger

    @property
    def labels(self) -> tuple[str, ...]:
        """The tagger's types, from its config alone."""
        from ..models.checkpoint_loading import latest_version, read_settings

        if "tagger" in vars(self):
            return tuple(self.tagger.entity_types)
        with contextlib.suppress(OSError):  # `spacy.load` asks before it says where the files are
            return tuple(cast(list[str], read_settings(latest_version(self.model), {}).get("entity_types") or ()))
        return ()

    def score(self, examples: Iterable[Example], **_: object) -> dict[str, object]:
        return get_ner_prf(examples)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            for doc, entities in zip(docs, self.tagger([doc.text for doc in docs]), strict=True):
                self._set_entities(doc, entities)
                yield doc

    def _set_entities(self, doc: Doc, entities: list[TaggedEntity]) -> None:
        kept = [] if self.overwrite_ents else list(doc.ents)
        taken = {token.i for span in kept for token in span}
        outer: list[TaggedEntity] = []
        for entity in entities:
            if not outer or outer[-1]["end"] <= entity["start"]:
                outer.append(entity)
        if self.tagger.model.config.is_nested:
            doc.spans["sc"] = [self._span(doc, entity) for entity in entities]
        for entity in sorted(outer, key=lambda entity: -entity["score"]):
            span = doc.char_span(entity["start"], entity["end"], alignment_mode="expand")
            assert span is not None
            if taken.isdisjoint(tokens := range(span.start, span.end)):
                taken.update(tokens)
                kept.append(self._span(doc, entity))
        doc.set_ents(sorted(kept, key=lambda span: span.start))

    def _span(self, doc: Doc, entity: TaggedEntity) -> Span:
        span = doc.char_span(entity["start"], entity["end"], entity["entity_group"], alignment_mode="expand")
        assert span is not None
        if span.text != entity["word"] and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "spaCy's tokens do not end where %r does, so it becomes %r. Other such entities are widened too, "
                "and of two in one token the surer is kept.",
                entity["word"],
                span.text,
            )
        span._.score = entity["score"]
        span._.rule = entity.get("rule")
        return span

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.tagger.save_pretrained(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = str(Path(path).resolve())
        vars(self).pop("tagger", None)
        return self


@Language.factory(
    "hf_fewshot_ner",
    default_config={"threshold": None, "device": None, "overwrite_ents": True},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language, name: str, model: str, threshold: float | None, device: str | None, overwrite_ents: bool
) -> NerComponent:
    return NerComponent(model, threshold, device, overwrite_ents)
