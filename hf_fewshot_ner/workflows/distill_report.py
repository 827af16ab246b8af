"""Compare a student with its teacher, for the screen and the model card."""

import time
from collections.abc import Sequence

from ..evaluation.scoring import score_predictions
from ..evaluation.tables import with_interval
from ..models.checkpoint_facts import TrainingFacts
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, as_entity


def comparison_facts(
    teacher: NerPipeline, student: NerPipeline, held_out: Sequence[Example], num_sentences: int
) -> TrainingFacts:
    texts = [sentence.text for sentence in held_out]
    words = sum(len(sentence.words) for sentence in held_out)
    rows, found = [], []
    for name, tagger in (("teacher", teacher), ("student", student)):
        tagger(texts[0])  # the first call prepares the weights
        started = time.perf_counter()
        found.append(tagger(texts))
        speed = words / (time.perf_counter() - started)
        rows.append([name, f"{_size(tagger) / 1e6:.0f}", f"{speed:,.0f}"])
    teachers = [each.with_entities(map(as_entity, own)) for each, own in zip(held_out, found[0], strict=True)]
    scores = score_predictions(teachers, found[1])
    summary = (
        f"Distilled on {num_sentences:,} sentences that the teacher labelled. On {len(held_out)} others, the student "
        f"agrees with the teacher at an F1 of {with_interval(scores['f1'], scores['f1_interval'])}."
    )
    return {"summary": summary, "columns": ["Tagger", "MB", "Words a second"], "rows": rows, "agreement": scores["f1"]}


def _size(tagger: NerPipeline) -> int:
    """The bytes of all that runs."""
    model = tagger.model
    graphs = sum(file.stat().st_size for file in getattr(model.encoder, "files", ()))
    return graphs + sum(weight.nbytes for part in (model.encoder, model.head) for weight in part.parameters())
