"""Tagging from names and descriptions, with the tiny starter."""

import json

import pytest
import torch
import transformers
from helpers import assert_same_entities, spans

from hf_fewshot_ner import Example, NerPipeline, OnnxNerPipeline, evaluate_tagger, export_onnx, fit, read_examples
from hf_fewshot_ner.runtime import Tagger

TEXT = "they gave her aspirin for asthma in oslo"


@pytest.fixture(scope="module")
def starter(tiny_starter_dir):
    return NerPipeline.from_pretrained(tiny_starter_dir, device="cpu")


@pytest.fixture(scope="module")
def labelled(mixture_dir):
    return read_examples(mixture_dir / "test.txt")


def test_names_alone_find_their_types(starter):
    tagger = starter.adapt(types=["Drug", "CITY", "disease"])
    assert spans(tagger(TEXT)) == [("aspirin", "Drug"), ("asthma", "disease"), ("oslo", "CITY")]


def test_a_description_stands_in_for_a_code(starter):
    tagger = starter.adapt(types={"T1": "a pill", "T2": {"description": "a fever"}, "city": None})
    assert spans(tagger(TEXT)) == [("aspirin", "T1"), ("asthma", "T2"), ("oslo", "city")]


def test_a_type_with_no_example_is_still_found_even_where_the_examples_pass_over_it(starter, mixture_dir):
    only_drugs = read_examples(mixture_dir / "test.txt", keep_types=["drug"])
    assert spans(starter.adapt(only_drugs, types=["city"])(TEXT)) == [("aspirin", "drug"), ("oslo", "city")]


def test_labels_outweigh_misleading_names(starter, mixture_dir):
    swapped = read_examples(mixture_dir / "test.txt", rename_types={"drug": "city", "city": "drug"})
    assert evaluate_tagger(starter.adapt(swapped[:20]), swapped[20:])["f1"] > 0.9


@pytest.mark.parametrize(
    ("types", "message"),
    [
        (["T1"], "only a code"),
        (["drug", "Drug"], "only by case"),
        ({"drug": {"descripton": "a"}}, "unknown field"),
        ({"drug": 3}, "should be text"),
        ([], "name the types"),
    ],
)
def test_types_that_say_nothing_are_refused(starter, types, message):
    with pytest.raises(ValueError, match=message):
        starter.adapt(types=types)


def test_a_head_that_cannot_read_names_says_so(base):
    with pytest.raises(ValueError, match="cannot tag from a name alone"):
        base.adapt(types=["drug"])


def test_an_adapter_holds_in_every_kind_of_checkpoint(starter, labelled, tmp_path):
    tagger, texts = starter.adapt(labelled[:5]), [TEXT, TEXT.upper()]
    tagger.save_pretrained(tmp_path / "whole")
    NerPipeline.from_pretrained(tmp_path / "whole").save_pretrained(tmp_path / "thin", thin=True)
    export_onnx(tagger, tmp_path / "onnx")
    thin = NerPipeline.from_pretrained(tmp_path / "thin", device="cpu")
    assert thin.model.encoder is starter.model.encoder
    lower, upper = ([entity["score"] for entity in entities] for entities in tagger(texts))
    assert lower != pytest.approx(upper, abs=1e-4)  # the encoder is uncased, so only the marks of capitals differ
    assert_same_entities(Tagger(tmp_path / "onnx")(texts), tagger(texts))
    remote = transformers.pipeline("ner", str(tmp_path / "whole"), trust_remote_code=True)
    for loaded in (thin, remote, OnnxNerPipeline.from_pretrained(tmp_path / "onnx")):
        assert_same_entities(loaded(texts), tagger(texts))
        assert_same_entities(loaded.adapt(types=["city"])(texts), starter.adapt(types=["city"])(texts))


def test_fit_tunes_a_copy_of_the_adapter_and_saves_it_thin(starter, mixture_dir, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_fewshot_ner.workflows.fit_evidence.Evidence.verdict", lambda *_: {"kept": True})
    before = {name: weight.clone() for name, weight in starter.model.state_dict().items()}
    examples, dev = (read_examples(mixture_dir / name) for name in ("places.txt", "test.txt"))
    tagger = fit(examples, dev=dev, model=starter, output_dir=tmp_path, thin=True)
    torch.testing.assert_close(starter.model.state_dict(), before, rtol=0, atol=0)
    assert not all(map(torch.equal, tagger.model.adapter.parameters(), starter.model.adapter.parameters()))
    assert json.loads((tmp_path / "config.json").read_text())["encoder_digest"]
    assert_same_entities(NerPipeline.from_pretrained(tmp_path, device="cpu")([TEXT]), tagger([TEXT]))


def test_fit_self_trains_from_names_and_raw_text(starter, labelled):
    tagger = fit(types=["drug", "city", "disease", "animal"], unlabeled=[each.text for each in labelled], model=starter)
    assert [stage["kept"] for stage in tagger.model.config.card["training"]["stages"]][:2] == [True, True]
    assert not tagger.model.context.equal(starter.adapt(types=tagger.entity_types).model.context)
    assert evaluate_tagger(tagger, labelled)["f1"] > 0.9


def test_the_command_takes_names_or_a_file(cli, tiny_starter_dir, write, tmp_path):
    flags = ["--model", tiny_starter_dir, "--overwrite", "-o", tmp_path / "out"]
    cli("adapt", "--types", "Drug, City", *flags)
    assert NerPipeline.from_pretrained(tmp_path / "out").entity_types == ["City", "Drug"]
    cli("adapt", "--types", write("types.yaml", "No: a pill\nCity:\n"), *flags)
    assert ("aspirin", "No") in spans(NerPipeline.from_pretrained(tmp_path / "out")(TEXT))
    assert "a pill" in (tmp_path / "out" / "README.md").read_text()
    assert "line 2" in cli("adapt", "--types", write("twice.yaml", "A: x\nA: y\n"), *flags, code=1).err
    assert "--types" in cli("adapt", *flags, code=1).err


@pytest.mark.parametrize(
    ("text", "count", "chosen", "reason"),
    [
        ("Врач дал аспирин", 1, "starter-multilingual", "not Latin"),
        ("Ärzte gaben ihr gestern viel " * 15, 1, "starter-multilingual", "does not look English"),
        ("They gave aspirin", 1, "starter", "too few"),
        (None, 40, "starter-small", "it is the best"),
    ],
)
def test_auto_chooses_by_script_and_cross_validation(
    text, count, chosen, reason, starter, labelled, mixture_dir, caplog
):
    from hf_fewshot_ner.models.text_task import Task
    from hf_fewshot_ner.workflows.choosing import choose_starter

    silent = [NerPipeline(starter.model, starter.tokenizer, threshold=1.0) for _ in range(2)]
    starters = {"starter": silent[0], "starter-multilingual": silent[1], "starter-small": starter}
    examples = [Example.from_text(text, [(0, 4, "drug")])] if text else labelled[:count]
    with caplog.at_level("INFO"):
        assert choose_starter(Task.from_input(examples), starters.get) is starters[chosen]
    assert f"Chose {chosen}:" in caplog.text and reason in caplog.text
