"""Lists of terms, and patterns."""

import json

import pytest
import spacy
import transformers
from helpers import LABELLED, assert_same_entities, spans

from hf_fewshot_ner import Example, NerPipeline, fit, read_examples
from hf_fewshot_ner.models import text_terms
from hf_fewshot_ner.self_training.weak_labels import guess_labels

ORDER = {"pattern": r"ZX-\d{4}", "only": True}
TEXT = "Order ZX-1234 sent insulin and quorbex to Oslo, but not AZX-1234 or ZX-12345."


def by_rule(entities):
    return [(entity["word"], entity["entity_group"], entity["rule"]) for entity in entities if "rule" in entity]


@pytest.fixture(scope="module")
def ruled(base, examples):
    return base.adapt(examples, types={"Order": ORDER, "Drug": {"terms": ["quorbex", "aspirin"]}})


def test_matches_are_tagged_and_marked_and_the_model_finds_the_rest(ruled):
    assert by_rule(ruled(TEXT)) == [("ZX-1234", "Order", "pattern"), ("quorbex", "Drug", "terms")]
    assert {("insulin", "Drug"), ("Oslo", "City")} <= set(spans(ruled(TEXT)))
    assert ruled.tag_words(["Order", "ZX-1234", "came"])[1] == "B-Order"


def test_only_keeps_the_model_from_giving_the_type(base, examples):
    tagger = base.adapt(examples, types={"City": {"terms": ["Lisbon"], "only": True}})
    found = spans(tagger("They moved from Lisbon to Oslo last spring."))
    assert [word for word, name in found if name == "City"] == ["Lisbon"]


def test_a_longer_entity_holds_a_match(base, examples):
    tagger = base.adapt(examples, types={"Person": {"terms": ["York"]}})
    assert ("New York", "City") in spans(tagger("They moved from New York to Oslo last spring."))
    assert ("York", "Person") in spans(tagger("Nobody came to York."))


def test_the_labels_discredit_a_rule_or_one_of_its_terms(base, examples):
    text = "Nobody came to the meeting with insulin."
    bad = base.adapt(examples, types={"Drug": {"terms": ["nurse", "meeting", "hour"]}})
    assert not by_rule(bad(text)) and "meeting" not in dict(spans(bad(text)))
    good = base.adapt(examples, types={"Drug": {"terms": ["insulin", "ibuprofen", "meeting"]}})
    assert by_rule(good(text)) == [("insulin", "Drug", "terms")]


def test_terms_match_whole_words_in_any_spacing_but_not_across_cells(base):
    tagger = base.adapt(types={"Party": {"terms": ["Harbor Tools Ltd.", "Apple", "Zoë"], "only": True}})
    text = "HARBOR TOOLS LTD . paid Apples and Zoe\u0308.\n\nHarbor\tTools Ltd."
    assert [word for word, *_ in by_rule(tagger(text))] == ["HARBOR TOOLS LTD .", "Zoe\u0308"]


def test_rules_hold_in_saved_taggers_remote_code_and_spacy(ruled, tmp_path):
    ruled.save_pretrained(tmp_path)
    remote = transformers.pipeline("ner", str(tmp_path), trust_remote_code=True)
    for loaded in (NerPipeline.from_pretrained(tmp_path), remote):
        assert_same_entities(loaded([TEXT]), ruled([TEXT]))
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_fewshot_ner", config={"model": str(tmp_path)})
    assert [span.text for span in nlp(TEXT).ents if span._.rule] == ["ZX-1234", "quorbex"]
    assert "contains their terms" in (tmp_path / "README.md").read_text()
    assert not by_rule(ruled.adapt([Example.from_text("Oslo", [(0, 4, "City")])])(TEXT))


def test_a_file_of_types_finds_its_terms_beside_it(cli, write, encoder_dir, tmp_path):
    write("in/drugs.txt", "\ufeffquorbex\r\ninsulin\r\n\r\n")
    types = write("in/types.yaml", "Drug:\n  terms: drugs.txt\nCode:\n  terms: [007, NO]\n  only: true\n")
    arguments = write("labels.txt", LABELLED), "--types", types, "--model", encoder_dir, "--folds", 0
    result = cli("adapt", *arguments, "--output", tmp_path / "tagger")
    assert "of Drug: right in 1 of 1 matches" in result.err
    record = json.loads(cli("tag", tmp_path / "tagger", write("a.txt", "quorbex for 007 in NO")).out)
    assert [word for word, *_ in by_rule(record["entities"])] == ["quorbex", "007", "NO"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("pattern: 'INV-(\\d'", "not a valid regular expression: missing ) at position 7"),
        ("pattern: 'a{999999999}'", "too large"),
        ("pattern: '(a{9999}){9999}'", "too large"),
        ("only: true", "no terms and no pattern"),
        ("terms: gone.txt", "There is no file"),
        ("terms: []", "is empty"),
        ("term: [a]", "unknown field 'term'"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(cli, write, tmp_path, entry, message):
    result = cli(
        "adapt", "--types", write("types.yaml", f"Invoice:\n  {entry}\n"), "--output", tmp_path / "out", code=1
    )
    assert all(part in result.err for part in ("types.yaml", "'Invoice'", message))


def test_a_pattern_that_backtracks_without_end_times_out(base, monkeypatch):
    monkeypatch.setattr(text_terms, "_PATTERN_SECONDS", 0.1)
    with pytest.raises(TimeoutError, match="pattern of the type 'Run' timed out"):
        base.adapt(types={"Run": {"pattern": "(a|aa)+b"}})("a" * 80 + " b")


def test_in_raw_text_a_match_is_a_label_and_an_unlisted_mention_is_not_outside(tiny_starter_dir, mixture_dir):
    starter = NerPipeline.from_pretrained(tiny_starter_dir, device="cpu")
    types = {"T1": {"terms": ["aspirin", "insulin"]}, "city": None}
    (guess,) = guess_labels(starter.adapt(types=types), [Example.from_text("they gave aspirin in oslo")])
    assert (10, 17, "T1") in guess.labelled("unlabelled", 1.0).entities
    raw = [example.text for example in read_examples(mixture_dir / "places.txt")]
    tagger = fit(types=types, unlabeled=raw, model=starter)
    assert tagger.model.config.card["training"]["stages"][1]["kept"]
    assert tagger.model.config.rules["T1"]["records"]["terms"]["matches"] == 0  # its own weak labels prove nothing
    assert ("morphine", "T1") in spans(tagger("they gave her morphine in the clinic"))
