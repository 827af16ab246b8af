import json
import random

import pytest
import torch
from helpers import ROOT, python, two_processes
from mixture_corpus import sentences, starter_flags, train_starter
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel

from hf_fewshot_ner import Example, InputError, NerPipeline, evaluate_tagger, meta_train, read_examples
from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.data.episodes.mixture import _read_settings, read_mixture
from hf_fewshot_ner.data.episodes.mixture_tasks import MixtureSampler
from hf_fewshot_ner.data.episodes.raw_text import as_raw_text
from hf_fewshot_ner.models.checkpoint_assembly import STARTERS, with_new_head
from hf_fewshot_ner.models.encoder_words import WordEncoder
from hf_fewshot_ner.models.text_sentences import text_key
from hf_fewshot_ner.training.packing import PackingEncoder
from hf_fewshot_ner.training.starter_objective import StarterObjective
from hf_fewshot_ner.training.unmerged_encoder import UnmergedEncoder

CONFIGS = ROOT / "recipes" / "configs" / "starters"
TYPES = ["animal", "city", "disease", "drug"]


def test_training_teaches_names_that_an_untrained_head_does_not_know(mixture_dir, tiny_starter_dir, tmp_path):
    test = read_examples(mixture_dir / "test.txt")
    train_starter(starter_flags(mixture_dir, tmp_path, max_steps=0))
    trained, untrained = (NerPipeline.from_pretrained(each).adapt(types=TYPES) for each in (tiny_starter_dir, tmp_path))
    assert evaluate_tagger(trained, test)["f1"] > 0.9 > 0.5 > evaluate_tagger(untrained, test)["f1"]
    assert all(change.up.any() for _, change in trained.model.adapter.changes())
    assert "Ann's notes (CC0)" in (tiny_starter_dir / "README.md").read_text()


def test_two_runs_are_averaged_into_a_starter(mixture_dir, tiny_starter_dir, tmp_path):
    train_starter(starter_flags(mixture_dir, tmp_path / "second", model_name_or_path=tiny_starter_dir, max_steps=3))
    folders = tiny_starter_dir, tmp_path / "second", tmp_path / "mean"
    python(ROOT / "recipes" / "average_starters.py", *folders)
    first, second, mean = (NerPipeline.from_pretrained(each).model.head.name_map.weight for each in folders)
    assert (first - second).abs().max() > 1e-3
    torch.testing.assert_close(mean, (first + second) / 2, atol=2e-4, rtol=1e-3)
    assert "the mean of those before and after" in (tmp_path / "mean" / "README.md").read_text()


def test_episodes_give_a_starter_their_types_names_only_if_asked(mixture_dir, tiny_starter_dir, write, tmp_path):
    """Each type is now labelled by another's name, so that the names mislead."""
    swapped = dict(zip(TYPES, TYPES[::-1], strict=True))
    files = [write(f"{seed}.txt", sentences(60, TYPES, seed, swapped.get)) for seed in range(3)]
    settings = dict(zip(("train_file", "validation_file", "test_file"), files, strict=True))
    settings |= {"ways": 4, "shots": 1, "num_test_episodes": 30, "max_steps": 0, "eval_inner_steps": 0}
    settings |= {"model_name_or_path": tiny_starter_dir, "output_dir": tmp_path / "run"}
    without, with_names = (meta_train(use_type_names=uses, **settings)["4way_1shot"]["f1"] for uses in (False, True))
    assert with_names < without - 0.05
    assert "names were given" in (tmp_path / "run" / "README.md").read_text()
    with pytest.raises(InputError, match="reads names"):
        meta_train(use_type_names=True, **settings | {"model_name_or_path": "char_gru", "output_dir": tmp_path / "gru"})


def test_a_resumed_run_and_two_processes_end_with_the_weights_of_one_unbroken(mixture_dir, tmp_path, monkeypatch):
    short = {"max_steps": 4, "eval_steps": 2, "tasks_per_step": 2, "hypernym_model": mixture_dir / "lm"}
    train_starter(starter_flags(mixture_dir, tmp_path / "whole", **short))
    forward, steps = StarterObjective.forward, []

    def interrupted(self, step):
        steps.append(step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return forward(self, step)

    monkeypatch.setattr(StarterObjective, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_starter(starter_flags(mixture_dir, tmp_path / "resumed", **short))
    train_starter(starter_flags(mixture_dir, tmp_path / "resumed", **short))
    two_processes(ROOT / "recipes" / "meta_train.py", *starter_flags(mixture_dir, tmp_path / "two", **short))
    whole, resumed, two = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "resumed", "two"))
    assert steps == [0, 1, 2, 3, 2, 3]
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    torch.testing.assert_close(two, whole, rtol=1e-2, atol=2e-3)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "mpnet", "distilbert"])
def test_the_unmerged_and_packed_encoder_gives_the_merged_ones_features(kind, base, examples, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(kind, vocab_size=len(base.tokenizer), initializer_range=0.3, **sizes)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    base.tokenizer.save_pretrained(tmp_path)
    model, tokenizer = with_new_head(str(tmp_path), [1, 2], {}, marks_capitals=kind == "bert")
    model.add_adapter_of_rank(2)
    texts = [example.encoder_words for example in examples] + [(" the",) * 70, (" a",) * 60]
    before = torch.cat(WordEncoder(model, tokenizer)(texts))
    unmerged = UnmergedEncoder(model, None)
    for weight in unmerged.adapter.parameters():
        weight.data = (0.3 * torch.randn_like(weight)).half().float()
    encode = unmerged.word_encoder(model, tokenizer)
    features = torch.cat(encode(texts))
    unmerged.merge_into(model)
    assert isinstance(encode, PackingEncoder) == (kind != "distilbert") and not torch.allclose(
        features, before, atol=0.1
    )
    torch.testing.assert_close(features, torch.cat(WordEncoder(model, tokenizer)(texts)), rtol=1e-3, atol=1e-3)


def test_a_mixture_merges_skips_and_excludes(write, tmp_path):
    records = [
        {"tokens": ["the", "red", "car"], "spans": [[0, 3, "thing/car"]], "topic": "cars"},
        {"tokens": ["a", "bus", "here"], "spans": [[0, 2, "thing/bus"]], "topic": "cars"},
        {"tokens": ["in", "Oslo", "now"], "spans": [[1, 2, "CITY_NAME"]], "topic": "cars"},
        {"tokens": ["a", "test", "bus"], "spans": [[2, 3, "thing/bus"]], "topic": "cars"},
        {"tokens": ["eat", "soup", "now"], "spans": [[1, 2, "dish"]], "topic": "cars"},
        {"tokens": ["one", "film", "now"], "spans": [], "topic": "films_1"},
    ]
    write("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    settings = {
        "files": ["a.jsonl"],
        "span_end": "exclusive",
        "strip_determiners": True,
        "skip_sentences_with": ["di*"],
        "skip_records": {"topic": ["films*"]},
        "types": {"thing/*": "vehicle; ride | it has wheels"},
    }
    (corpus,) = read_mixture([write("mixture.yaml", json.dumps({"a": settings}))], tmp_path, {text_key("a test bus")})
    mentions = [(each.text[start:end], name) for each in corpus.sentences for start, end, name in each.entities]
    assert (
        mentions == [("red car", "thing/*"), ("bus", "thing/*"), ("Oslo", "CITY_NAME")] and len(corpus.sentences) == 3
    )
    assert [(each.names, each.description) for each in corpus.types.values()] == [
        (["city name"], ""),
        (["vehicle", "ride"], "it has wheels"),
    ]
    with pytest.raises(InputError, match=r"bad\.yaml, corpus 'a'.*'wieght'"):
        read_mixture([write("bad.yaml", "a: {files: [a.jsonl], wieght: 1}")], tmp_path)


def test_tasks_follow_the_weights_and_show_types_in_many_ways(mixture_dir):
    corpora = read_mixture([mixture_dir / "mixture.yaml"], mixture_dir)
    sampler = MixtureSampler(corpora, max_ways=3, half_words=20, seed=0)
    tasks = [sampler[number] for number in range(300)]
    assert tasks[7] == MixtureSampler(corpora, max_ways=3, half_words=20, seed=0)[7]
    assert sum(task.types[0].isupper() for task in tasks) == pytest.approx(100, abs=25)
    assert {("medicine", ""), ("drug", "a pill"), ("", "a pill"), ("DRUG", "")} <= {
        shown for task in tasks for shown in task.shown
    }
    for task in tasks:
        assert {each.type for half in task.halves for sentence in half for each in sentence.entities} <= set(task.types)


def test_raw_text_varies_while_its_entities_stay():
    sentence = Example.from_words(["At", "7", ":", "45", "IL", "-", "2", "rose", "."], [*"OOOO", *["Gene"] * 3, *"OO"])
    varied = [each for seed in range(500) for each in as_raw_text([[sentence] * 2], random.Random(seed))[0]]
    assert {each.text[start:end].lower() for each in varied for start, end, _ in each.entities} == {"il-2", "il - 2"}
    text = " ".join(each.text for each in varied)
    assert all(part in text for part in ("7:45", "ROSE", "at 7", "rose\nAt", "• ", "🎉"))


def test_the_few_nerd_run_sees_only_its_training_file():
    settings = parse_run(["starters/common", "starters/starter", "starters/few-nerd-inter"])
    corpora = [each for file in settings.mixture.mixture_file for each in _read_settings(ROOT / file).values()]
    assert [corpus.files for corpus in corpora] == [["few-nerd/inter/train.txt.gz"]]


@pytest.mark.parametrize("name", [*STARTERS, "starter-continued", "starter-small-continued"])
def test_the_starters_configs_parse_and_train_on_no_measured_corpus(name):
    settings = parse_run([str(CONFIGS / "common.yaml"), str(CONFIGS / f"{name}.yaml")])
    corpora = [each for file in settings.mixture.mixture_file for each in _read_settings(ROOT / file).values()]
    allowed = ("domains/open/", "domains/open-multilingual/", "few-nerd/", "genia/", "bionlp13cg/train")
    assert len(corpora) > 20 and all(file.startswith(allowed) for corpus in corpora for file in corpus.files)
    assert all(corpus.credit for corpus in corpora) and "bc5cdr/test.txt" in settings.mixture.exclude_file
