"""An export, run with no torch."""

import json
import shutil

import pytest
from helpers import LABELLED, TEXTS, assert_same_entities, python

from hf_fewshot_ner import OnnxNerPipeline, evaluate_tagger, export_onnx, read_examples
from hf_fewshot_ner.runtime import Tagger

VARIED = [
    *TEXTS,
    "",
    "The clinic of Oslo gave insulin for ZX-1234 [SEP] 🎉 \ud800",
    "| New | York |\n\n- Aspirin\n- asthma",
    "They moved to New York with insulin " * 100,
    ["vitamin D", "", "eased", "ZX-1234"],
]


@pytest.fixture(scope="module")
def original(base, tmp_path_factory):
    labels = tmp_path_factory.mktemp("labels") / "labels.txt"
    labels.write_text(f"{LABELLED}The [clinic of [Oslo](City)](Body) gave [insulin](Drug).\n")
    tagger = base.adapt(read_examples(labels, nested="keep"), types={"Order": {"pattern": r"ZX-\d+", "only": True}})
    tagger.model.config.set_score_calibration([0.5, 0.2, 0.9])
    tagger.model.config.threshold = 0.2
    return tagger


@pytest.fixture(scope="module")
def export_dir(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    export_onnx(original, folder)
    return folder


def test_it_has_the_pipelines_calls_and_results(original, export_dir, examples):
    tagger = Tagger(export_dir)
    assert_same_entities(tagger(VARIED), original(VARIED))
    assert {"Body", "City", "Order"} <= {entity["entity_group"] for entity in tagger(VARIED[4])}
    options = {"threshold": 0.6, "ignore_labels": ["Drug"], "aggregation_strategy": "simple"}
    assert_same_entities(list(tagger(iter(TEXTS), **options)), original(TEXTS, **options))
    assert tagger.tag_words(VARIED[-1]) == original.tag_words(VARIED[-1])
    assert evaluate_tagger(tagger, examples)["f1"] == evaluate_tagger(original, examples)["f1"] > 0
    assert Tagger(export_dir, threshold=1)(TEXTS[0]) == []


def test_the_commands_import_neither_torch_nor_transformers(original, export_dir, write, labels_file, tmp_path):
    commands = [
        ["tag", str(export_dir), str(write("in.txt", "\n".join(TEXTS))), "--output", str(tmp_path / "out.jsonl")],
        ["evaluate", str(export_dir), str(labels_file)],
    ]
    script = f"""
import sys
from hf_fewshot_ner.cli.main import main
for command in {commands!r}:
    main(command)
assert not {{"torch", "transformers", "accelerate", "scipy", "datasets"}} & sys.modules.keys()
"""
    python("-c", script)
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert_same_entities([record["entities"] for record in records], original(TEXTS))


def test_an_export_that_is_adapted_again_is_saved_with_its_new_head(export_dir, examples, tmp_path):
    adapted = OnnxNerPipeline.from_pretrained(export_dir).adapt(examples[:2])
    adapted.save_pretrained(tmp_path)
    assert Tagger(tmp_path).entity_types == ["Disease", "Drug"]
    assert_same_entities(Tagger(tmp_path)(TEXTS), adapted(TEXTS))


@pytest.mark.parametrize("name", ["encoder.onnx", "head.onnx", "tokenizer.json"])
def test_a_damaged_file_is_named(export_dir, tmp_path, name):
    shutil.copytree(export_dir, tmp_path / "copy")
    (tmp_path / "copy" / name).write_bytes(b"broken")
    with pytest.raises(OSError, match=f"{name.removesuffix('.json')}.* missing or damaged"):
        Tagger(tmp_path / "copy")


def test_a_checkpoint_is_not_taken_for_an_export(tagger_dir):
    with pytest.raises(OSError, match="not an ONNX export"):
        Tagger(tagger_dir)
