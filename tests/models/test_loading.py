"""The options of loading, and what loading and calling must leave as it was."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from datasets.fingerprint import Hasher
from helpers import TEXTS, assert_same_entities, python
from loopback_hub import loopback_hub
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from hf_fewshot_ner import NerPipeline
from hf_fewshot_ner.models.encoder_subwords import SubwordBatcher
from hf_fewshot_ner.models.encoder_words import read_layers


@pytest.fixture(scope="module")
def thin_dir(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thin")
    tagger.save_pretrained(folder, thin=True)
    return folder


@pytest.mark.parametrize("kind", ["thin_dir", "encoder_dir", "tagger_dir"])
def test_an_option_is_used_or_refused(kind, request, examples):
    folder = request.getfixturevalue(kind)
    with pytest.raises((TypeError, OSError), match="treshold"):
        NerPipeline.from_pretrained(folder, treshold=0.5)
    plain = NerPipeline.from_pretrained(folder)
    half = NerPipeline.from_pretrained(folder, dtype="bfloat16", context_prior_variance=2.0)
    assert (plain.model.encoder.dtype, half.model.encoder.dtype) == (torch.float32, torch.bfloat16)
    assert half.model.config.context_prior_variance == 2.0 and any(half.adapt(examples)(TEXTS))


def test_a_cast_encoder_still_saves_thin(thin_dir, tagger, tmp_path):
    NerPipeline.from_pretrained(thin_dir, dtype=torch.bfloat16).save_pretrained(tmp_path, thin=True)
    assert_same_entities(NerPipeline.from_pretrained(tmp_path)(TEXTS), tagger(TEXTS))


def test_a_threshold_does_not_change_the_model_that_was_passed(base):
    assert NerPipeline(base.model, base.tokenizer, threshold=0.9).model.config.threshold == 0.9
    assert base.model.config.threshold == 0


def test_a_pipeline_that_was_called_pickles_and_hashes_as_before(tagger_dir, tmp_path):
    tagger = NerPipeline.from_pretrained(tagger_dir, precision="fp32")
    before = Hasher.hash(tagger)
    expected = tagger(TEXTS)
    assert Hasher.hash(tagger) == before
    (tmp_path / "tagger.pickle").write_bytes(pickle.dumps(tagger))
    script = f"import pickle; print(pickle.load(open('tagger.pickle', 'rb'))({TEXTS!r}))"
    assert_same_entities(eval(python("-c", script, cwd=tmp_path).stdout), expected)
    assert tagger(TEXTS) == expected


def test_the_head_follows_an_encoder_that_is_on_the_device_already(tagger_dir, thin_dir):
    loaded = NerPipeline.from_pretrained(tagger_dir, device="cpu")
    loaded.model.encoder.to("meta")
    moved = NerPipeline(loaded.model, loaded.tokenizer, device="meta")
    assert {tensor.device.type for tensor in moved.model.state_dict().values()} == {"meta"}
    on_cpu = NerPipeline.from_pretrained(thin_dir, device="cpu")
    NerPipeline.from_pretrained(thin_dir, device="meta")
    assert any(on_cpu(TEXTS))


def test_the_encoders_revision_reaches_thin_checkpoints_and_mlm(cue_dir, tmp_path):
    script = """
from hf_fewshot_ner import Example, NerPipeline
from hf_fewshot_ner.cli.recipe_flags import parse_arguments
from hf_fewshot_ner.rdaner.arguments import DataArguments, RdanerArguments
from hf_fewshot_ner.rdaner.run import run_rdaner
from hf_fewshot_ner.training.mlm import MlmArguments
import sys
base = NerPipeline.from_pretrained("me/lm", revision="v2", cache_dir="first")
base.adapt([Example.from_text("we said", [(0, 2, "A")])]).save_pretrained("thin", thin=True)
NerPipeline.from_pretrained("thin", cache_dir="second", dtype="bfloat16")
run_rdaner(*parse_arguments([DataArguments, MlmArguments, RdanerArguments], sys.argv[1:]))
"""
    flags = "--model_name_or_path me/lm --model_revision v2 --cache_dir third --mlm_block_size 32"
    flags += f" --domain_corpus {cue_dir}/pool.txt"
    with loopback_hub() as hub:
        hub.repos["me/lm"] = {file.name: file.read_bytes() for file in (cue_dir / "lm").iterdir()}
        python("-c", script, *flags.split(), env=hub.env | {"HF_HOME": str(tmp_path / "home")}, cwd=tmp_path)
    for cache in ("first", "second", "third"):
        assert [ref.name for ref in (tmp_path / cache / "models--me--lm" / "refs").iterdir()] == ["v2"]


def test_sentencepiece_marks_no_word_start_inside_a_compound():
    pieces = ["<unk>", "▁", "▁a", "▁IL", "▁-", "▁2", "-", "2"]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")

    def tokens(**options):
        return [pieces[id_] for ids in SubwordBatcher(tokenizer, **options).tokenize([" IL", "-", "2"]) for id_ in ids]

    assert tokens() == tokenizer.tokenize("IL-2") == ["▁IL", "-", "2"]
    assert tokens(glues_compounds=False) == ["▁IL", "▁-", "▁2"]  # what older taggers were fitted on


@pytest.mark.parametrize("kind", ["modernbert", "gpt2"])
def test_a_cut_encoder_gives_the_whole_ones_states(kind, base, examples, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 6, "num_attention_heads": 2, "intermediate_size": 16}
    whole = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=len(base.tokenizer), pad_token_id=0, **sizes))
    whole.save_pretrained(tmp_path / "encoder")
    base.tokenizer.save_pretrained(tmp_path / "encoder")
    tagger = NerPipeline.from_pretrained(tmp_path / "encoder").adapt(examples)
    tagger.save_pretrained(tmp_path / "whole")
    tagger.save_pretrained(tmp_path / "thin", thin=True)
    ids = torch.tensor([[5, 6, 7]])
    expected = read_layers(whole.eval(), [2, 4, 5], input_ids=ids)
    for each in (tagger, *(NerPipeline.from_pretrained(tmp_path / name) for name in ("whole", "thin"))):
        torch.testing.assert_close(read_layers(each.model.encoder, [2, 4, 5], input_ids=ids), expected)


def test_loading_in_threads_leaves_the_logging_level(tagger_dir):
    before = transformers.logging.get_verbosity()
    with ThreadPoolExecutor(4) as pool:
        taggers = list(pool.map(NerPipeline.from_pretrained, [tagger_dir] * 12))
    assert transformers.logging.get_verbosity() == before != transformers.logging.ERROR
    assert_same_entities(taggers[-1](TEXTS), taggers[0](TEXTS))
