"""Entities inside others, from the files to the page."""

import json

import pytest
import spacy
import transformers
from helpers import assert_same_entities, spans

from hf_fewshot_ner import Example, NerPipeline, evaluate_tagger, fit, read_examples

NESTED = """\
The [clinic of [Oslo](City)](Body) gave [insulin](Drug).
They moved to the [clinic of [Lisbon](City)](Body) last spring.
A [clinic of [New York](City)](Body) treats her.
She moved from [Oslo](City) to [Lisbon](City).
Nobody came to the meeting.
"""
TEXT = "The clinic of Oslo gave insulin."
BOTH = [("clinic of Oslo", "Body"), ("Oslo", "City"), ("insulin", "Drug")]


@pytest.fixture(scope="module")
def nested_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("nested") / "labels.txt"
    path.write_text(NESTED)
    return path


@pytest.fixture(scope="module")
def nested_dir(base, nested_file):
    base.adapt(read_examples(nested_file, nested="keep")).save_pretrained(nested_file.with_name("tagger"))
    return nested_file.with_name("tagger")


@pytest.mark.parametrize("kind", ["jsonl", "markup", "docbin", "label-studio", "doccano"])
def test_writers_that_can_hold_every_level_do(cli, write, tmp_path, kind):
    source = write("in.txt", "[Bank of [[Norway](Place)](Team) in [Oslo](Place)](Body) paid.\n")
    (example,) = read_examples(source, nested="keep")
    assert [entity.type for entity in example.all_entities] == ["Body", "Team", "Place", "Place"]
    cli("convert", source, "--nested", "keep", "--to", kind, "--output", tmp_path / "out")
    assert read_examples(tmp_path / "out", nested="keep")[0].all_entities == example.all_entities
    assert read_examples(tmp_path / "out")[0].all_entities == example.entities


def test_conll_reads_a_second_column_and_says_that_it_cannot_write_one(cli, write):
    rows = ["1\tDie\tO\tO", "2\tBank\tB-ORG\tO", "3\tvon\tI-ORG\tO", "4\tKöln\tI-ORG\tB-LOC", "5\tzahlt\tO\tO"]
    path = write("in.tsv", "\n".join(rows) + "\n")
    assert read_examples(path, nested="keep")[0].all_entities == ((4, 17, "ORG"), (13, 17, "LOC"))
    assert "Inner entities" in cli("convert", path, "--nested", "keep", "--to", "conll").err


def test_crossing_spans_are_never_kept(caplog):
    record = {"text": "a b c d", "entities": [[0, 5, "X"], [4, 7, "Y"], [0, 3, "Z"], [2, 5, "W"]]}
    assert read_examples([record], nested="keep")[0].all_entities == ((0, 5, "X"), (0, 3, "Z"))
    assert "overlapping spans left out" in caplog.text
    with pytest.raises(ValueError, match="overlaps"):
        Example.from_text("a b c d", [(0, 5, "X"), (4, 7, "Y")])


def test_the_tagger_returns_both_levels_and_a_flat_one_has_no_second_context(base, nested_file, nested_dir):
    tagger = NerPipeline.from_pretrained(nested_dir, device="cpu")
    assert spans(tagger(TEXT)) == BOTH
    assert tagger.tag_words(TEXT.split()[:5]) == ["O", "B-Body", "I-Body", "I-Body", "O"]
    assert_same_entities(transformers.pipeline("ner", str(nested_dir), trust_remote_code=True)([TEXT]), tagger([TEXT]))
    flat = tagger.adapt(read_examples(nested_file))
    assert flat.model.inner_context is None and spans(flat(TEXT)) == [BOTH[0], BOTH[2]]


def test_fit_keeps_the_inner_level(base, nested_file):
    raw = [f"The clinic of {city} gave insulin {number}." for city in ("Oslo", "Lisbon") for number in range(15)]
    assert spans(fit(read_examples(nested_file, nested="keep"), unlabeled=raw, model=base)(TEXT)) == BOTH


def test_evaluation_scores_every_level_that_the_labels_have(base, cli, nested_file, nested_dir):
    scores = json.loads(cli("evaluate", nested_dir, nested_file, "--nested", "keep", "--json").out)
    assert (scores["support"], scores["f1"], scores["inner_recall"]) == (9, 1, 1)
    flat = evaluate_tagger(base.adapt(read_examples(nested_file)), read_examples(nested_file, nested="keep"))
    assert (flat["inner_recall"], len(flat["mistakes"]["missed"]), flat["mistakes"]["wrong_boundary"]) == (0, 3, [])
    result = cli("evaluate", nested_dir, nested_file, "--json")
    assert json.loads(result.out)["precision"] == 1 and "--nested keep" in result.err


def test_the_terminal_the_page_and_spacy_show_both_levels(cli, write, nested_dir, tmp_path):
    result = cli("tag", nested_dir, write("in.txt", TEXT), "--highlight", "--html", tmp_path / "page.html")
    assert result.out.strip() == NESTED.splitlines()[0]
    assert "Oslo</mark></mark> gave" in (tmp_path / "page.html").read_text()
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_fewshot_ner", config={"model": str(nested_dir)})
    doc = nlp(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == BOTH and len(doc.ents) == 2
