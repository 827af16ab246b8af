import shutil

import pytest
import spacy
from helpers import TEXTS, assert_same_entities
from spacy.tokens import Doc, Span

from hf_fewshot_ner import NerPipeline


def entities(doc):
    return [
        {
            "entity_group": span.label_,
            "word": span.text,
            "start": span.start_char,
            "end": span.end_char,
            "score": span._.score,
        }
        for span in doc.ents
    ]


@pytest.fixture(scope="module")
def calibrated_dir(tagger, tmp_path_factory):
    model = tagger.model.with_context(tagger.entity_types, tagger.model.context)
    model.config.set_score_calibration([0.5, -1.0, 0.9])
    folder = tmp_path_factory.mktemp("calibrated")
    NerPipeline(model, tagger.tokenizer, device="cpu", threshold=0.2).save_pretrained(folder)
    return folder


def test_a_saved_pipeline_keeps_its_tagger_calibration_and_threshold(calibrated_dir, tagger, tmp_path):
    shutil.copytree(calibrated_dir, tmp_path / "tagger")
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_fewshot_ner", config={"model": str(tmp_path / "tagger")})
    nlp.to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "tagger")
    expected = NerPipeline.from_pretrained(calibrated_dir)(TEXTS)
    assert expected != tagger(TEXTS, threshold=0.2)
    assert_same_entities([entities(doc) for doc in spacy.load(tmp_path / "nlp").pipe(TEXTS)], expected)


def test_entities_widen_to_tokens_and_can_yield_to_earlier_ones(tagger_dir, caplog):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("hf_fewshot_ner", config={"model": str(tagger_dir), "overwrite_ents": False})
    doc = Doc(nlp.vocab, ["Aspirin", "eased", "the migraine", "within", "an", "hour", "."])
    doc.ents = [Span(doc, 0, 1, "Earlier")]
    assert [(span.text, span.label_) for span in component(doc).ents] == [
        ("Aspirin", "Earlier"),
        ("the migraine", "Disease"),
    ]
    assert "widened" in caplog.text


def test_spacy_knows_the_labels_and_scores_the_component(tagger_dir):
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_fewshot_ner", config={"model": str(tagger_dir)})
    assert nlp.pipe_labels["hf_fewshot_ner"] == ["City", "Disease", "Drug"]
    example = spacy.training.Example.from_dict(nlp.make_doc(TEXTS[0]), {"entities": [(0, 7, "Drug")]})
    scores = nlp.evaluate([example])
    assert (scores["ents_p"], scores["ents_r"], scores["ents_f"]) == (0.5, 1, pytest.approx(2 / 3))
