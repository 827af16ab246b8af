"""The recipes as commands and functions, with configs by name."""

import json

import datasets
import pytest
from helpers import toy_flags

from hf_fewshot_ner import meta_train, read_examples, run_rdaner
from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.data.episodes.mixture import read_mixture


def test_configs_are_listed_printed_and_taken_by_name(cli):
    assert "starters/common" in cli("configs").out.split()
    assert "adapter_rank" in cli("configs", "starters/starter").out
    assert parse_run(["starters/common", "starters/starter-small", "--max_steps=5"]).model.marks_capitals
    assert "Did you mean few_nerd_inter?" in cli("meta-train", "few_nerd_intr", code=1).err


@pytest.mark.parametrize(("flags", "value"), [("", None), ("--first_order", True), ("--first_order false", False)])
def test_a_switch_may_stand_alone(flags, value):
    settings = parse_run([*flags.split(), "--use_type_names"])
    assert settings.model.first_order is value and settings.method.use_type_names is True


def test_meta_train_takes_a_config_and_keywords(toy_dir, write, tmp_path):
    settings = dict(flag[2:].split("=") for flag in toy_flags(toy_dir, tmp_path / "out"))
    scores = meta_train(write("run.yaml", json.dumps(settings)), shots=[1, 2], max_steps=1)
    assert scores == json.loads((tmp_path / "out" / "test_results.json").read_text()) and len(scores) == 2
    with pytest.raises(ValueError, match="Did you mean max_steps"):
        meta_train(max_step=1)
    with pytest.raises(ValueError, match=r"max_steps.*invalid int"):
        meta_train(max_steps="many")


def test_run_rdaner_takes_keywords(cue_dir, tmp_path):
    settings = {"model_name_or_path": cue_dir / "lm", "train_file": cue_dir / "seed.txt", "seed_epochs": 1}
    result = run_rdaner(**settings, max_rounds=0, output_dir=tmp_path)
    assert json.loads(json.dumps(result)) == json.loads((tmp_path / "test_results.json").read_text())


def test_a_mixture_takes_a_data_set_as_it_takes_a_file(mixture_dir, write, tmp_path):
    examples = read_examples(mixture_dir / "test.txt")
    rows = [{"tokens": example.word_strings, "ner_tags": example.tags()} for example in examples]
    datasets.Dataset.from_list(rows).to_parquet(tmp_path / "set" / "train.parquet")
    mixture = write("mixture.yaml", f"one: {{dataset_name: {tmp_path / 'set'}}}\nother: {{files: [test.txt]}}\n")
    from_set, from_file = read_mixture([mixture], mixture_dir)
    assert from_set.sentences == from_file.sentences
