import copy
import json

import pytest
import torch
from helpers import ROOT, meta_train, toy_flags
from transformers import AutoConfig, AutoModel, AutoTokenizer

from hf_fewshot_ner import Example, InputError
from hf_fewshot_ner.baselines.maml import Maml
from hf_fewshot_ner.baselines.nearest_neighbour import StructShot
from hf_fewshot_ner.baselines.registry import METHODS
from hf_fewshot_ner.baselines.snail import Snail
from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.data.episodes.sampler import EpisodeSampler
from hf_fewshot_ner.training.arguments import MethodArguments
from hf_fewshot_ner.training.episode_features import EpisodeEncoder, Tasks
from hf_fewshot_ner.training.episode_scoring import count_spans

BASELINES = [name for name in METHODS if name not in ("fewner", "lm_crf")]
SHORT = {"max_steps": 15, "eval_steps": 15, "learning_rate": 5e-3, "num_validation_episodes": 0}


def tasks_of(tagger, examples, model):
    sampler = EpisodeSampler(examples, ways=2, other_entities="outside")
    return EpisodeEncoder(model, tagger.tokenizer).tasks([sampler[index] for index in range(3)])


@pytest.mark.parametrize("method", BASELINES)
def test_each_beats_chance_on_unseen_types_and_adapts_without_changing_a_weight(method, toy_dir, tmp_path):
    result = meta_train(toy_flags(toy_dir, tmp_path, method=method, **SHORT))
    assert result.scores["4way_1shot"]["f1"] > 0.7  # guessing among four types scores 0.25
    assert json.loads((tmp_path / "test_results.json").read_text()) == result.scores
    sampler, encode = result.builder.samplers("test")[1], EpisodeEncoder(result.model, result.tokenizer)
    before = copy.deepcopy(result.method.state_dict())
    alone = [count_spans(result.method, encode, [sampler[index]])[0] for index in range(4)]
    assert alone == result.counts["4way_1shot"][:4]
    torch.testing.assert_close(result.method.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [("gpt2", {"n_embd": 64, "n_layer": 2, "n_head": 2}), ("xlnet", {"d_model": 64, "n_layer": 2, "n_head": 2})],
)
def test_lm_crf_reads_other_language_models(kind, sizes, encoder_dir, write, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(encoder_dir)
    tokenizer.save_pretrained(tmp_path / "lm")
    AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)).save_pretrained(
        tmp_path / "lm"
    )
    names = ["Oslo", "insulin", "asthma", "nurse"]
    lines = [f"the [{name}]({name}) {number}" for name in names for number in range(40)]
    write("toy.txt", "\n".join(lines))
    changes = {"hold_out_types": None, "word_vectors_file": None, "model_name_or_path": tmp_path / "lm", "ways": 3}
    flags = toy_flags(tmp_path, tmp_path / "run", method="lm_crf", **changes, **SHORT)
    assert meta_train(flags).scores["3way_1shot"]["f1"] > 0.8
    assert meta_train([*flags, "--adapt_steps=0"]).scores["3way_1shot"]["f1"] < 0.5


@pytest.mark.parametrize("encoder", ["gru_tagger", "tagger"])
def test_mamls_gradient_is_second_order_in_the_whole_network(encoder, request, examples):
    tagger = request.getfixturevalue(encoder)
    model = copy.deepcopy(tagger.model).double().requires_grad_(True)
    model.config.update({"freeze_encoder": False, "train_inner_steps": 2})
    maml = Maml(model, MethodArguments(adapt_learning_rate=0.05, adapt_steps=2), 2).double().eval()
    tasks, weights = tasks_of(tagger, examples, model), list(maml.shared_weights().values())
    torch.manual_seed(0)
    direction = [torch.randn_like(weight) for weight in weights]

    def slope():
        gradients = torch.autograd.grad(maml.loss(*tasks), weights, materialize_grads=True)
        return sum((gradient * step).sum() for gradient, step in zip(gradients, direction, strict=True)).item()

    def loss_after(distance):
        for weight, step in zip(weights, direction, strict=True):
            weight.data += distance * step
        return maml.loss(*tasks).item()

    second_order = slope()
    model.config.first_order = True
    first_order = slope()
    numerical = (loss_after(1e-7) - loss_after(-2e-7)) / 2e-7
    assert second_order == pytest.approx(numerical, rel=1e-3)
    assert first_order != pytest.approx(numerical, rel=1e-2)
    adapted = maml.adapt(tasks[0].one_by_one()[0])
    assert any(not weight.equal(adapted[name]) for name, weight in maml.shared_weights().items() if "embed" in name)


def test_a_snail_query_word_is_the_last_step_of_its_own_sequence(tagger):
    snail, lengths = Snail(copy.deepcopy(tagger.model), None, 2), torch.tensor([70])
    for block in snail.blocks[1:]:
        width = next(block.parameters()).shape[1]
        if hasattr(block, "dilation"):
            support, query = torch.randn(1, 70, width), torch.randn(1, 3, width)
            states, outputs = block(support, query, lengths)
            in_sequence, _ = block(torch.cat([support, query[:, 2:]], 1), query, lengths + 1)
            torch.testing.assert_close(in_sequence, torch.cat([states, outputs[:, 2:]], 1))


def test_structshots_transitions_are_the_counted_ones(tagger):
    model = copy.deepcopy(tagger.model)
    method = StructShot(model, MethodArguments(transition_temperature=1.0), 3)
    sentence = Example.from_words(list("abcdef"), ["O", "O", "B-X", "I-X", "B-Y", "O"])
    method.calibrate([Tasks([[sentence] * 3], [["X", "Y", "Z"]], EpisodeEncoder(model, tagger.tokenizer)).encode()])
    # Each kind of step occurs equally often, and is spread over the classes that it can lead to.
    expected = torch.tensor([[1 / 2, 1 / 6, 1 / 6, 1 / 6], [1 / 3, 1 / 3, 1 / 6, 1 / 6]])
    torch.testing.assert_close(method.class_transitions(3)[:2].exp(), expected)


def test_a_method_in_a_file_of_its_own_runs_and_sees_no_query_labels(toy_dir, write, tmp_path):
    source = (ROOT / "docs" / "baselines.md").read_text().split("```python\n")[1].split("```")[0]
    flags = toy_flags(toy_dir, tmp_path / "run", method=write("mine.py", source), **SHORT)
    result = meta_train(flags)
    assert result.scores["4way_1shot"]["f1"] > 0.7
    tag, seen = result.method.tag, []
    result.method.tag = lambda adapted, query: seen.extend(query.sentences[0]) or tag(adapted, query)
    count_spans(result.method, EpisodeEncoder(result.model, result.tokenizer), [result.builder.train_sampler[0]])
    assert seen and not any(sentence.entities for sentence in seen)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "protonot"}, "Choose from"),
        ({"method": "protonet", "adapt_steps": 3}, "no use for adapt_steps"),
        ({"method": "protonet", "push_to_hub": True}, "no checkpoint"),
        ({"method": "lm_crf"}, "frozen language model"),
    ],
)
def test_settings_that_cannot_apply_are_refused(changes, message, toy_dir, tmp_path):
    with pytest.raises(InputError, match=message):
        meta_train(toy_flags(toy_dir, tmp_path, **changes))


def test_a_methods_defaults_give_way_to_files_and_then_to_flags(write):
    files = [str(write("a.yaml", "method: maml\nmax_steps: 1\nseed: 1")), str(write("b.yaml", "max_steps: 2"))]
    settings = parse_run([*files, "--adapt_steps", "9"])
    model, run, arguments = settings.model, settings.run, settings.method
    assert (model.freeze_encoder, run.max_steps, run.seed, arguments.adapt_steps) == (False, 2, 1, 9)
