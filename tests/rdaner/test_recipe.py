import json
import re
import shutil

import pytest
import torch
from cue_corpus import rdaner, rdaner_flags
from helpers import RDANER_CONFIGS, ROOT, meta_train, toy_flags, two_processes
from safetensors.torch import load_file

from hf_fewshot_ner import InputError, NerPipeline, evaluate_tagger, read_examples
from hf_fewshot_ner.cli.recipe_flags import parse_arguments
from hf_fewshot_ner.rdaner.arguments import DataArguments, RdanerArguments
from hf_fewshot_ner.rdaner.inputs import read_inputs
from hf_fewshot_ner.training import supervised
from hf_fewshot_ner.training.mlm import MlmArguments

QUICK = {"seed_epochs": 0.4, "round_epochs": 0.1, "thresholds": 0}


@pytest.fixture(scope="module")
def finished(cue_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rdaner")
    return folder, rdaner(cue_dir, folder)


@pytest.fixture
def rerun(finished, cue_dir, tmp_path, monkeypatch):
    """Run again in a copy of the finished folder, and return the result and the stages that trained."""
    shutil.copytree(finished[0], tmp_path / "run")
    trained = []

    def fine_tune(*arguments, output_dir):
        trained.append(output_dir.name)
        supervised.fine_tune(*arguments, output_dir=output_dir)

    def run(**changes):
        trained.clear()
        return rdaner(cue_dir, tmp_path / "run", **changes), list(trained)

    monkeypatch.setattr("hf_fewshot_ner.rdaner.learner.fine_tune", fine_tune)
    return run


def test_bootstrapping_teaches_names_that_only_the_pool_has(finished, cue_dir):
    folder, result = finished
    scores = json.loads((folder / "test_results.json").read_text())
    first, last = (stage["test"]["f1"] for stage in scores["stages"])
    assert scores["chosen"] == "round_1"
    assert scores["f1"] == last > first + 0.15
    assert evaluate_tagger(NerPipeline.from_pretrained(folder), read_examples(cue_dir / "test.txt"))["f1"] == last
    assert f"{100 * last:.1f}" in result.describe() and f"{100 * last:.1f}" in (folder / "README.md").read_text()


def test_a_linear_tagger_names_fit_and_lends_its_encoder_to_meta_training(finished, examples, toy_dir, tmp_path):
    with pytest.raises(ValueError, match="hf-fewshot-ner fit"):
        NerPipeline.from_pretrained(finished[0]).adapt(examples)
    flags = toy_flags(toy_dir, tmp_path, model_name_or_path=finished[0], word_vectors_file=None, encoder_layers=1)
    encoder, trained = meta_train(flags).model.encoder, load_file(finished[0] / "model.safetensors")
    assert encoder.config.num_hidden_layers == 1
    assert all(weight.equal(trained[f"encoder.{name}"]) for name, weight in encoder.named_parameters())


def test_a_starter_keeps_its_adapter_through_mlm(tiny_starter_dir, mixture_dir, tmp_path):
    files = dict.fromkeys(("validation_file", "test_file", "unlabeled_file"))
    files |= {"train_file": "test.txt", "domain_corpus": "places.txt"}
    no_training = {"max_rounds": 0, "seed_epochs": 0.1, "learning_rate": 1e-9, "mlm_learning_rate": 1e-3}
    rdaner(mixture_dir, tmp_path, model_name_or_path=tiny_starter_dir, **files, **no_training)
    name = "encoder.layer.1.output.dense.weight"
    starter, tagger = (NerPipeline.from_pretrained(each).model.encoder for each in (tiny_starter_dir, tmp_path))
    bare, domain = (load_file(each / "model.safetensors") for each in (mixture_dir / "lm", tmp_path / "stages/mlm"))
    from_mlm = domain[f"bert.{name}"] - bare[f"bert.{name}"]
    assert from_mlm.abs().max() > 1e-4
    torch.testing.assert_close(tagger.get_parameter(name), starter.get_parameter(name) + from_mlm)


def test_only_the_stages_whose_inputs_changed_run_again(rerun, finished, cue_dir, write):
    result, trained = rerun()
    assert trained == [] and result.to_dict() == finished[1].to_dict()
    assert rerun(test_file="dev.txt")[1] == []
    pool = write("pool.txt", "".join((cue_dir / "pool.txt").read_text().splitlines(True)[:20]))
    assert rerun(unlabeled_file=pool)[1] == ["round_1_unlabelled_0.6"]
    assert rerun(unlabeled_file=pool, seed_size=70)[1] == ["round_0", "round_1_unlabelled_0.6"]


def test_corrected_weak_labels_are_used_and_never_lost(rerun, tmp_path, caplog):
    path = tmp_path / "run" / "weak_labels" / "round_1_unlabelled_0.6.jsonl"
    corrected = "".join([line for line in path.read_text().splitlines(True) if "entity_group" in line][:5])
    path.write_text(corrected)
    result, trained = rerun()
    assert trained == ["round_1_unlabelled_0.6"] and result.rounds[1].weak_entities == len(read_examples(path)) == 5
    rerun(max_pool_sentences=20)
    (kept,) = path.parent.glob("*_corrected_*")
    assert kept.read_text() == corrected and str(kept) in caplog.text


def test_a_killed_stage_resumes_to_the_same_weights(finished, cue_dir, tmp_path, monkeypatch):
    forward, steps = supervised.SupervisedObjective.forward, []

    def interrupted(self, step):
        steps.append(step)
        if len(steps) == 25:
            raise KeyboardInterrupt
        return forward(self, step)

    monkeypatch.setattr(supervised, "_SAVE_STEPS", 20)
    monkeypatch.setattr(supervised.SupervisedObjective, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rdaner(cue_dir, tmp_path, max_rounds=0)
    rdaner(cue_dir, tmp_path, max_rounds=0)
    assert steps[25] == 20
    resumed, unbroken = (folder / "stages/round_0/model.safetensors" for folder in (tmp_path, finished[0]))
    assert resumed.read_bytes() == unbroken.read_bytes()


def test_a_sweep_keeps_the_best_threshold_and_passes_over_an_empty_one(rerun, tmp_path, caplog):
    result, _ = rerun(thresholds="0 0.6 1")
    assert [stage.threshold for stage in result.sweep] == [0, 0.6]
    assert result.chosen.dev_f1 == max(stage.dev_f1 for stage in result.sweep)
    assert "no entity with a confidence of 1" in caplog.text
    assert (tmp_path / "run" / "thresholds.png").read_bytes().startswith(b"\x89PNG")


def test_round_0_is_returned_when_nothing_beats_it_on_dev(rerun, tmp_path):
    result, _ = rerun(round_epochs=0.01, max_rounds=5)
    assert [stage.name for stage in result.rounds] == ["round_0", "round_1"]
    assert "No round beat round 0" in result.describe() and result.rounds[1].test is None
    weights = (load_file(tmp_path / "run" / name / "model.safetensors") for name in ("", "stages/round_0"))
    torch.testing.assert_close(*weights)


def test_an_empty_pool_gives_round_0(rerun, write, caplog):
    result, _ = rerun(unlabeled_file=write("empty.txt", ""))
    assert result.chosen.name == "round_0" and "The pool is empty" in caplog.text


def test_seed_dev_test_and_pool_share_no_sentence(cue_dir, write, caplog):
    texts = {name: [each.text for each in read_examples(cue_dir / f"{name}.txt")] for name in ("seed", "test")}
    pool = write("pool.txt", "\n".join([*texts["seed"], *texts["test"][:3], "a new one"]))
    test = write("test.txt", (cue_dir / "test.txt").read_text() + "[they](Person) said\n")
    data = DataArguments(train_file=[cue_dir / "seed.txt"], test_file=[test], unlabeled_file=[pool], seed_fraction=0.5)
    inputs = read_inputs(data, 0, needs_dev=True)
    parts = [[each.text for each in part] for part in (inputs.seed, inputs.dev, inputs.pool, inputs.test)]
    assert list(map(len, parts)) == [32, 8, 41, 41] and len(set().union(*parts)) == 122
    assert not any(each.entities for each in inputs.pool)
    assert "also occur in test: 3" in caplog.text and "lacks these test types" in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed_size": 81}, "needs 81 sentences"),
        ({"train_file": None}, "as train_file"),
        ({"unlabeled_file": "absent.txt"}, "no such file"),
        ({"domain_corpus": "absent.txt"}, "no such file"),
        ({"domain_corpus": "pool.txt", "mlm_max_tokens": 5}, "too few for MLM"),
        ({"domain_corpus": "pool.txt", "mlm_block_size": 64}, "more than this model reads"),
    ],
)
def test_bad_input_names_its_cause(changes, message, cue_dir, tmp_path):
    with pytest.raises(InputError, match=message):
        rdaner(cue_dir, tmp_path, **changes)


@pytest.mark.parametrize("flag", ["output_dir", "mlm_dir"])
def test_other_work_is_left_alone(flag, cue_dir, write, tmp_path):
    mine = write("mine/notes.txt", "mine")
    with pytest.raises(ValueError, match="other work"):
        rdaner(cue_dir, tmp_path / "run", domain_corpus="pool.txt", **{flag: mine.parent})
    assert list(mine.parent.iterdir()) == [mine]


def test_two_processes_give_the_labels_and_scores_of_one(cue_dir, tmp_path):
    changes = {"domain_corpus": "pool.txt", "mlm_batch_size": 5, "mlm_learning_rate": 1e-3, "token_dropout": 0}
    changes |= {"batch_size": 15, "seed_epochs": 6, "round_epochs": 0.1, "head_dropout": 0, "thresholds": 0.3}
    one = rdaner(cue_dir, tmp_path / "one", **changes).to_dict()
    output = two_processes(ROOT / "recipes" / "rdaner.py", *rdaner_flags(cue_dir, tmp_path / "two", **changes)).stdout
    two = json.loads((tmp_path / "two" / "test_results.json").read_text())
    assert output.count("The tagger is in") == 1
    assert two["mlm"]["perplexity_after"] == pytest.approx(one["mlm"]["perplexity_after"], rel=1e-3)
    assert two["stages"][0]["dev"] == one["stages"][0]["dev"]
    labels = [next((tmp_path / name / "weak_labels").glob("r*")).read_text() for name in ("one", "two")]
    assert labels[0] == labels[1] and "entity_group" in labels[0]


@pytest.mark.parametrize("config", RDANER_CONFIGS, ids=lambda path: path.stem)
def test_configs_parse(config):
    assert (
        parse_arguments([DataArguments, MlmArguments, RdanerArguments], [str(config)])[2].output_dir
        == f"outputs/{config.stem}"
    )


def test_the_papers_grid_runs_at_a_tiny_size(cue_dir, tmp_path, monkeypatch, capsys):
    import rdaner_tables

    flags = rdaner_flags(cue_dir, None, unlabeled_file=None, seed_size=8, domain_corpus="pool.txt", **QUICK)
    places = f"--work_dir {tmp_path} --output {tmp_path / 'cells.json'} --mlm_dir {tmp_path / 'mlm'}".split()
    monkeypatch.setattr("sys.argv", ["", "grid", "--datasets", "ncbi", "--seeds", "0", *places, *flags])
    rdaner_tables.main()
    assert [line.split()[3:6:2] for line in capsys.readouterr().out.splitlines()[2:]] == [
        [f"{percent}%", "1"] for percent in (10, 20, 30, 50, 100)
    ]
    card = json.loads((tmp_path / "ncbi_30_0" / "config.json").read_text())["card"]
    assert card["adaptation"]["sentences"] == 24


@pytest.mark.parametrize("skip_mlm", ["--skip_mlm", "--skip_mlm=true"])
def test_the_starters_rows_with_and_without_mlm_are_kept_apart_from_berts(skip_mlm, tmp_path, monkeypatch, capsys):
    import rdaner_tables

    def measure(data, mlm, run):
        from_starter = 0.5 if run.skip_mlm else 0.9
        f1 = {"f1": from_starter if run.model_name_or_path == "starter" else 0.1, "f1_interval": [0, 1]}
        stages = [{"name": name, "test": f1} for name in ("base", "round_0")]
        return f1 | {"chosen": "round_0", "stages": stages, "folders": [run.output_dir, run.mlm_dir]}

    monkeypatch.setattr(rdaner_tables, "measure", measure)
    flags = f"--datasets scierc --percents 10 --seeds 0 --output {tmp_path / 'cells.json'}".split()
    for command in (["grid"], ["starter", skip_mlm], ["starter"]):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["", *command, *flags])
        rdaner_tables.main()
    tables = capsys.readouterr().out.split("\n\n")
    assert [set(re.findall(r"(\d+)\.0 \(", table)) for table in tables] == [{"10"}, {"50"}, {"90"}]
    bert, starter, with_mlm = json.loads((tmp_path / "cells.json").read_text()).values()
    assert set(bert["folders"]).isdisjoint(starter["folders"] + with_mlm["folders"])
    assert starter["folders"][0] != with_mlm["folders"][0]
