"""These download real encoders. Leave them out with `pytest -m "not hub"`."""

import json
import re

import pytest
from helpers import ROOT, python, spans

from hf_fewshot_ner import NerPipeline, evaluate_tagger, read_examples
from hf_fewshot_ner.data.reading import SAMPLE_FILE
from hf_fewshot_ner.models.checkpoint_assembly import STARTERS_FOLDER

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def starter():
    return NerPipeline.from_pretrained()


def test_the_starter_is_small_and_learns_24_types_as_a_bare_encoder_does(starter):
    assert sum(file.stat().st_size for file in (STARTERS_FOLDER / "starter").iterdir()) < 3_000_000
    sample = read_examples(SAMPLE_FILE)
    bare = NerPipeline.from_pretrained(starter.model.config.encoder_name)
    trained, untrained = (evaluate_tagger(base.adapt(sample[::6]), sample[3::6])["f1"] for base in (starter, bare))
    assert min(trained, untrained) > 0.75
    assert starter.model.head.boundary_output.weight.any() and not bare.model.head.boundary_output.weight.any()


def test_a_byte_level_tokenizer_keeps_offsets_and_notices_other_scripts(starter, examples, caplog):
    tagger = starter.adapt(examples)
    text = "👩‍💻 Zoë \u200b paid 5.975,74 for paracetamol in a Berlin-based shop in São Paulo."
    assert {("paracetamol", "Drug"), ("São Paulo", "City")} <= set(spans(tagger(text)))
    assert not caplog.messages
    tagger("医生昨天在北京给病人开了阿司匹林来治疗头痛")
    assert "unknown to this encoder" in caplog.text


def test_the_recipe_learns_unseen_types_from_the_sample(tmp_path):
    sizes = ["--max_steps=20", "--num_validation_episodes=5", "--num_test_episodes=20"]
    result = python(ROOT / "recipes" / "meta_train.py", "--output_dir", tmp_path, *sizes)
    before, after = re.findall(r"5shot: before adaptation ([\d.]+), after ([\d.]+)", result.stdout)[0]
    assert float(before) < 25 and float(after) > 60
    assert json.loads((tmp_path / "test_results.json").read_text())["5way_5shot"].keys() == {"f1", "ci95", "micro_f1"}


def test_the_language_model_knows_a_mention_by_its_types_name(starter, examples):
    from hf_fewshot_ner.self_training.retyping import Retyper
    from hf_fewshot_ner.training.mlm import load_language_model

    tagger = starter.adapt(examples)
    retyper = Retyper(load_language_model(tagger.model.config.encoder_name)[0], tagger, tagger.entity_types)
    names = retyper.describe(tagger, examples).names
    guessed = [tagger.entity_types[index] for index in (names - names.mean(0)).argmax(1)]
    right = [
        guess == entity.type
        for guess, entity in zip(guessed, (e for each in examples for e in each.entities), strict=True)
    ]
    assert sum(right) >= 9 and len(right) == 11
