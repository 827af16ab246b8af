import json

import onnx
import pytest
from helpers import TEXTS, assert_same_entities

from hf_fewshot_ner import NerPipeline, OnnxNerPipeline, export_onnx
from hf_fewshot_ner.runtime import Tagger

VARIED = [*TEXTS, "", "Oslo", "They moved to New York with insulin " * 30]


@pytest.mark.parametrize("name", ["tagger", "gru_tagger"])
def test_the_float32_export_gives_the_same_entities_and_scores(name, request, tmp_path):
    tagger = request.getfixturevalue(name)
    tagger = NerPipeline(tagger.model, tagger.tokenizer, device="cpu", threshold=0.1)  # which copies the config
    tagger.model.config.set_score_calibration([0.5, 0.2, 0.9])
    export_onnx(tagger, tmp_path / "onnx")
    exported = OnnxNerPipeline.from_pretrained(tmp_path / "onnx")
    assert_same_entities(exported(VARIED), tagger(VARIED))
    assert_same_entities(Tagger(tmp_path / "onnx")(VARIED), tagger(VARIED))
    assert exported(TEXTS[0], threshold=1.0) == []
    with pytest.raises(OSError, match="OnnxNerPipeline"):
        NerPipeline.from_pretrained(tmp_path / "onnx")


def test_int8_is_smaller_and_close_and_the_commands_take_it(tagger, tagger_dir, examples, cli, write, tmp_path):
    cli("export", tagger_dir, "--int8", "--output", tmp_path / "int8")
    weights = onnx.load(tmp_path / "int8/encoder.onnx").graph.initializer
    assert sum(len(weight.raw_data) for weight in weights) < 0.5 * sum(
        each.nbytes for each in tagger.model.encoder.parameters()
    )
    cli("tag", tmp_path / "int8", write("in.txt", "\n".join(TEXTS)), "--output", tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert_same_entities([record["entities"] for record in records], tagger(TEXTS), 0.05)
    runtime = Tagger(tmp_path / "int8")
    assert_same_entities([runtime(text) for text in VARIED], runtime(VARIED), 1e-5)  # whatever shares their batch
    assert_same_entities(OnnxNerPipeline.from_pretrained(tmp_path / "int8").adapt(examples)(TEXTS), tagger(TEXTS), 0.05)
