"""What earlier releases stored must open whole, and tag as it did."""

import json
import shutil

import pytest
import transformers
from helpers import ROOT, assert_same_entities, python

from hf_fewshot_ner import NerPipeline, OnnxNerPipeline
from hf_fewshot_ner.runtime import Tagger

FORMAT_1 = ROOT / "tests" / "fixtures" / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(FORMAT_2 / "stored.zip", tmp_path / "stored")
    return tmp_path / "stored"


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


@pytest.mark.parametrize("name", ["per_type", "film", "concat", "thin"])
def test_format_1_loads_with_the_same_predictions(name):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    options = {"encoder_name": str(FORMAT_1 / "encoder")} if name == "thin" else {}
    tagger = NerPipeline.from_pretrained(FORMAT_1 / name, **options)
    assert_same_entities(tagger(expected["texts"]), expected[name])


def test_a_linear_tagger_loads_with_the_same_predictions():
    expected = json.loads((FORMAT_2 / "expected.json").read_text())
    assert_same_entities(NerPipeline.from_pretrained(FORMAT_2 / "linear")(expected["texts"]), expected["linear"])


def test_whole_thin_and_exported_taggers_load_with_the_same_predictions(stored, expected, examples):
    taggers = {
        "whole": NerPipeline.from_pretrained(stored / "whole"),
        "thin": NerPipeline.from_pretrained(stored / "thin", encoder_name=str(FORMAT_1 / "encoder")),
        "onnx": OnnxNerPipeline.from_pretrained(stored / "onnx"),
    }
    for name, tagger in taggers.items():
        assert_same_entities(tagger(expected["texts"]), expected[name])
        assert_same_entities(tagger.adapt(examples[:4])(expected["texts"]), expected["adapted_again"], 5e-3)


def test_an_old_export_is_tagged_with_and_gains_its_head_when_saved_again(stored, expected, cli, write, tmp_path):
    record = json.loads(cli("tag", stored / "onnx", write("in.txt", expected["texts"][0])).out)
    assert_same_entities([record["entities"]], expected["onnx"][:1])
    with pytest.raises(OSError, match="save it again"):
        Tagger(stored / "onnx")
    OnnxNerPipeline.from_pretrained(stored / "onnx").save_pretrained(tmp_path / "again")
    assert_same_entities(Tagger(tmp_path / "again")(expected["texts"]), expected["onnx"])


@pytest.mark.hub
def test_a_tagger_from_the_first_starter_gives_the_same_results(stored, expected):
    tagger = NerPipeline.from_pretrained(stored / "from_starter", precision="fp32")
    assert_same_entities(tagger(expected["texts"]), expected["from_starter"])


def test_old_remote_code_runs_without_the_package(stored, expected, tmp_path):
    script = f"""
import json, sys, transformers
sys.modules["hf_fewshot_ner"] = None
ner = transformers.pipeline("ner", {str(stored / "whole")!r}, trust_remote_code=True)
print(json.dumps(ner({expected["texts"]!r})))
"""
    result = python("-c", script, env={"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"})
    assert_same_entities(json.loads(result.stdout), expected["whole"])


def test_an_old_pipeline_works_with_todays_model(stored, expected, examples, tmp_path):
    old_pipeline = type(transformers.pipeline("ner", str(stored / "whole"), trust_remote_code=True))
    todays = NerPipeline.from_pretrained(stored / "whole")
    mixed = old_pipeline(todays.model, todays.tokenizer, threshold=0.0)
    assert old_pipeline is not NerPipeline
    assert_same_entities(mixed(expected["texts"]), expected["whole"])
    assert_same_entities(mixed.adapt(examples[:4])(expected["texts"]), expected["adapted_again"], 5e-3)
    mixed.save_pretrained(tmp_path / "again", thin=True)
    again = NerPipeline.from_pretrained(tmp_path / "again", encoder_name=str(FORMAT_1 / "encoder"))
    assert_same_entities(again(expected["texts"]), expected["whole"])


def test_saving_over_an_old_folder_removes_its_retired_code_and_keeps_the_users(stored, expected, tmp_path):
    folder = stored / "whole"
    (folder / "my_script.py").write_text("print('mine')")
    tagger = NerPipeline.from_pretrained(folder)
    tagger.save_pretrained(folder)
    tagger.save_pretrained(tmp_path / "fresh")
    names, fresh_names = ({file.name for file in each.iterdir()} for each in (folder, tmp_path / "fresh"))
    assert names == fresh_names | {"my_script.py", "README.generated.md"}  # an old card cannot show that it is unedited
    reloaded = transformers.pipeline("ner", str(folder), trust_remote_code=True)
    assert_same_entities(reloaded(expected["texts"]), expected["whole"])
