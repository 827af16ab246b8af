import json

import pytest
import torch
from helpers import RDANER_CONFIGS, ROOT, meta_train, toy_flags, two_processes
from safetensors.torch import load_file

from hf_fewshot_ner import InputError, NerPipeline
from hf_fewshot_ner.baselines.registry import METHODS
from hf_fewshot_ner.cli.recipe_flags import parse_arguments
from hf_fewshot_ner.data.episodes.settings import EpisodeSettings
from hf_fewshot_ner.models import checkpoint_hub
from hf_fewshot_ner.training.arguments import ModelArguments, RunArguments
from hf_fewshot_ner.training.episode_objective import EpisodeObjective
from hf_fewshot_ner.training.summary import describe

GROUPS = [EpisodeSettings, ModelArguments, RunArguments]
CONFIGS = sorted(set((ROOT / "recipes" / "configs").glob("*.yaml")) - set(RDANER_CONFIGS))
# Finding every boundary and guessing among four types scores 0.25.
CLEARLY_ABOVE_CHANCE = 0.6


def unseen_f1(toy_dir, output, **changes):
    settings = {
        "max_steps": 100,
        "eval_steps": 100,
        "tasks_per_step": 4,
        "learning_rate": 5e-3,
        "num_test_episodes": 60,
    }
    result = meta_train(toy_flags(toy_dir, output, **settings | changes))
    assert not set(result.builder.splits["test"].types) & set(result.builder.train_sampler.types)
    return result.scores["4way_1shot"]["f1"]


@pytest.mark.parametrize("head", ["film", "concat", "per_type"])
def test_meta_training_beats_chance_on_unseen_types(head, toy_dir, tmp_path):
    trained = unseen_f1(toy_dir, tmp_path / "trained", head=head)
    assert trained > CLEARLY_ABOVE_CHANCE
    assert trained > unseen_f1(toy_dir, tmp_path / "untrained", head=head, max_steps=0)


def test_without_the_inner_loop_it_does_not(toy_dir, tmp_path):
    assert unseen_f1(toy_dir, tmp_path, train_inner_steps=0, eval_inner_steps=0) < CLEARLY_ABOVE_CHANCE - 0.25


@pytest.mark.parametrize("encoder", ["char_gru", "frozen", "trained"])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(encoder, toy_dir, encoder_dir, tmp_path, monkeypatch):
    changes = {"max_steps": 6, "dropout": 0.2, "head_dropout": 0.2, "lr_scheduler_type": "linear"}
    if encoder != "char_gru":
        changes |= {"model_name_or_path": encoder_dir, "word_vectors_file": None, "freeze_encoder": encoder == "frozen"}
    meta_train(toy_flags(toy_dir, tmp_path / "unbroken", **changes))
    forward, steps = EpisodeObjective.forward, []

    def interrupted(self, step):
        steps.append(step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return forward(self, step)

    monkeypatch.setattr(EpisodeObjective, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        meta_train(toy_flags(toy_dir, tmp_path / "resumed", **changes))
    meta_train(toy_flags(toy_dir, tmp_path / "resumed", **changes))
    assert steps == [0, 1, 2, 3, 2, 3, 4, 5]
    for name in ("model.safetensors", "training_state/latest.safetensors", "test_results.json"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_two_processes_with_uneven_shares_give_the_gradient_and_scores_of_one(toy_dir, tmp_path):
    changes = {"max_steps": 1, "tasks_per_step": 3, "num_test_episodes": 7, "max_grad_norm": 1e9}
    meta_train(toy_flags(toy_dir, tmp_path / "one", **changes))
    result = two_processes(ROOT / "recipes" / "meta_train.py", *toy_flags(toy_dir, tmp_path / "two", **changes))
    assert result.stdout.count("The checkpoint is in") == 1
    # After one step, Adam's running mean is a tenth of the gradient.
    one, two = (
        [
            each["exp_avg"]
            for each in torch.load(tmp_path / name / "training_state/optimizer.pt")["optimizer"]["state"].values()
        ]
        for name in ("one", "two")
    )
    torch.testing.assert_close(two, one, rtol=1e-3, atol=1e-5)
    assert max(mean.abs().max() for mean in one) > 1e-2
    one, two = (json.loads((tmp_path / name / "test_results.json").read_text()) for name in ("one", "two"))
    assert two["4way_1shot"] == pytest.approx(one["4way_1shot"])


def test_the_best_validated_weights_are_kept(toy_dir, tmp_path, monkeypatch):
    meta_train(toy_flags(toy_dir, tmp_path / "short", max_steps=4, num_validation_episodes=1, eval_steps=4))
    scores = iter([0.1, 0.9, 0.2, 0.0])
    monkeypatch.setattr(
        "hf_fewshot_ner.training.meta_training.episode_scores",
        lambda *_, **__: dict.fromkeys(("f1", "ci95", "micro_f1"), next(scores)),
    )
    meta_train(toy_flags(toy_dir, tmp_path / "long", max_steps=6))
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("short", "long")))


def test_a_thin_result_loads_and_training_goes_on_from_it(toy_dir, encoder_dir, examples, tmp_path):
    hub = {"word_vectors_file": None, "context_size": None, "head_dropout": None}
    first = meta_train(toy_flags(toy_dir, tmp_path / "a", model_name_or_path=encoder_dir, save_thin=True, **hub))
    assert "unseen types" in describe(first, "a")
    second = meta_train(toy_flags(toy_dir, tmp_path / "b", model_name_or_path=tmp_path / "a", max_steps=0, **hub))
    assert second.scores == first.scores
    assert NerPipeline.from_pretrained(tmp_path / "a").adapt(examples).entity_types == ["City", "Disease", "Drug"]


@pytest.mark.parametrize(
    ("precision", "method", "is_frozen"),
    [("bf16", "fewner", False), ("fp16", "fewner", False), ("fp16", "fewner", True)]
    + [("bf16", method, True) for method in METHODS],
)
def test_mixed_precision_stays_close_to_float32(precision, method, is_frozen, toy_dir, encoder_dir, tmp_path):
    from accelerate.state import AcceleratorState

    def first_loss(mode):
        AcceleratorState._reset_state(reset_partial_state=True)
        changes = {"model_name_or_path": encoder_dir, "word_vectors_file": None, "freeze_encoder": is_frozen}
        meta_train(toy_flags(toy_dir, tmp_path / mode, method=method, mixed_precision=mode, max_steps=2, **changes))
        return json.loads((tmp_path / mode / "training_state/progress.json").read_text())["history"][0]["loss"]

    half, full = first_loss(precision), first_loss("no")
    assert half != full and half == pytest.approx(full, rel=0.05)


def test_divergence_stops_the_run_with_its_cause(toy_dir, tmp_path):
    with pytest.raises(FloatingPointError, match=r"not finite at step.*learning_rate"):
        meta_train(toy_flags(toy_dir, tmp_path, inner_learning_rate=1e38))
    assert not (tmp_path / "model.safetensors").exists()


def test_a_folder_with_other_work_is_refused(toy_dir, write, tmp_path):
    write("mine/notes.txt", "mine")
    with pytest.raises(ValueError, match="other work"):
        meta_train(toy_flags(toy_dir, tmp_path / "mine"))
    meta_train(toy_flags(toy_dir, tmp_path / "run"))
    with pytest.raises(InputError, match="different learning_rate"):
        meta_train(toy_flags(toy_dir, tmp_path / "run", learning_rate=0.1))


def test_a_missing_token_is_found_before_training(toy_dir, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_hub, "get_token", lambda: None)
    with pytest.raises(OSError, match="needs a Hugging Face token"):
        meta_train(toy_flags(toy_dir, tmp_path / "run", push_to_hub=True))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_configs_parse_and_flags_override_them(config):
    _, _, run = parse_arguments(GROUPS, [str(config), "--max_steps", "7"])
    assert (run.max_steps, run.output_dir) == (7, f"outputs/{config.stem}")


def test_a_misspelt_setting_is_named(write):
    with pytest.raises(InputError, match="Did you mean max_steps"):
        parse_arguments(GROUPS, [str(write("config.yaml", "max_step: 3"))])


def test_the_hub_config_runs_on_parquet_of_the_same_layout(encoder_dir, write, tmp_path):
    import datasets

    names = ["O", *(f"kind-{index}" for index in range(15))]
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        ner_tags=datasets.List(datasets.ClassLabel(names=["O", "kind"])),
        fine_ner_tags=datasets.List(datasets.ClassLabel(names=names)),
    )
    splits = ["train", "validation", "test"]
    files = "".join(f"\n  - {{split: {split}, path: inter/{split}.parquet}}" for split in splits)
    write("few-nerd/README.md", f"---\nconfigs:\n- config_name: inter\n  data_files:{files}\n---\n")
    for number, split in enumerate(splits):
        tags = [1 + 5 * number + row % 5 for row in range(60)]
        rows = [
            {"tokens": [split, str(row), "a"], "ner_tags": [0, 1, 1], "fine_ner_tags": [0, tag, tag]}
            for row, tag in enumerate(tags)
        ]
        datasets.Dataset.from_list(rows, features).to_parquet(tmp_path / "few-nerd" / "inter" / f"{split}.parquet")
    flags = f"--dataset_name {tmp_path / 'few-nerd'} --model_name_or_path {encoder_dir} --output_dir {tmp_path / 'out'}"
    sizes = "--max_steps 1 --num_validation_episodes 2 --num_test_episodes 2"
    result = meta_train([str(ROOT / "recipes/configs/few_nerd_hub.yaml"), *flags.split(), *sizes.split()])
    assert result.builder.splits["test"].types == names[11:]
    assert list(json.loads((tmp_path / "out/test_results.json").read_text())) == ["5way_1shot", "5way_5shot"]
