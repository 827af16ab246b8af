import json
from xml.etree import ElementTree

import pytest
from helpers import TEXTS, assert_same_entities, python

from hf_fewshot_ner import NerPipeline, read_examples


def test_adapt_saves_the_librarys_tagger_and_prints_an_estimate(cli, labels_file, encoder_dir, tagger, tmp_path):
    result = cli("adapt", labels_file, "--model", encoder_dir, "--output", tmp_path, "--threshold", 0.01)
    assert "Cross-validated F1" in result.out and "too few examples" in result.err and "'City' (3)" in result.err
    assert "Cross-validated" in (tmp_path / "README.md").read_text()
    loaded = NerPipeline.from_pretrained(tmp_path)
    assert loaded.model.config.threshold == 0.01
    assert_same_entities(loaded(TEXTS), tagger(TEXTS))


def test_adapt_replaces_its_earlier_version_but_not_other_work(cli, labels_file, encoder_dir, write, tmp_path):
    flags = ["--model", encoder_dir, "--output", tmp_path / "out", "--thin"]
    other = write("other.txt", "[Ann](Person) left.")
    for _ in range(2):
        cli("adapt", labels_file, *flags, "--folds", 0)
    assert "other work" in cli("adapt", other, *flags, code=1).err
    assert "no estimate" in cli("adapt", other, *flags, "--overwrite").err
    assert NerPipeline.from_pretrained(tmp_path / "out").entity_types == ["Person"]


def test_evaluate_reports_scores_and_mistakes(cli, tagger_dir, write):
    data = write(
        "test.txt", "The clinic in [Oslo](City) gave [insulin](Disease) for her asthma.\n[/b] [Nobody](Drug) came\x1b."
    )
    scores = json.loads(cli("evaluate", tagger_dir, data, "--json").out)
    assert scores["per_type"]["City"]["recall"] == 1 and scores["recall"] == pytest.approx(1 / 3)
    out = cli("evaluate", tagger_dir, data).out
    assert all(
        part in out for part in ("Wrong type: 1", "gave [insulin](Drug) for", "[/b] [Nobody](Drug)", "95% interval")
    )
    assert "\x1b" not in out
    assert json.loads(cli("evaluate", tagger_dir, data, "--json", "--threshold", 1).out)["recall"] == 0


def test_labels_do_not_decide_how_scored_text_is_split(cli, tagger_dir, write):
    data = write("test.txt", "They moved to O[slo](City) last spring.")
    assert len(json.loads(cli("evaluate", tagger_dir, data, "--json").out)["mistakes"]["wrong_boundary"]) == 1


def test_convert_writes_label_studio_tasks_with_their_config(cli, labels_file, examples, tmp_path):
    cli("convert", labels_file, "--to", "label-studio", "--rename", 'City=<"a" & b>', "-o", tmp_path / "tasks.json")
    config = ElementTree.parse(tmp_path / "tasks.config.xml")
    assert [label.get("value") for label in config.iter("Label")] == ['<"a" & b>', "Disease", "Drug"]
    assert read_examples(tmp_path, rename_types={'<"a" & b>': "City"}) == examples


def test_convert_keeps_other_work(cli, labels_file, write):
    target = write("mine.conll", "mine")
    assert "--overwrite" in cli("convert", labels_file, "-o", target, code=1).err
    assert "input too" in cli("convert", labels_file, "-o", labels_file, "--overwrite", code=1).err
    cli("convert", labels_file, "-o", target, "--overwrite")
    assert target.read_text().startswith("Aspirin\tB-Drug\neased\tO\n")


def test_help_convert_and_bad_input_never_import_torch(labels_file, write, tmp_path):
    bad = str(write("bad.jsonl", "{"))
    commands = [
        ["--help"],
        ["--version"],
        ["convert", str(labels_file)],
        ["adapt", bad, "-o", "x"],
        ["tag", "x", bad],
        ["evaluate", "x", bad],
    ]
    script = f"""
import contextlib, sys
from hf_fewshot_ner.cli.main import main
for command in {commands!r}:
    with contextlib.suppress(SystemExit):
        main(command)
assert "torch" not in sys.modules
"""
    result = python("-c", script, cwd=tmp_path)
    assert '"Aspirin"' in result.stdout and result.stderr.count("not valid JSON") == 3
