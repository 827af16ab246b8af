import tracemalloc

import numpy as np
import pytest
import torch
from cue_corpus import rdaner
from helpers import meta_train, toy_flags
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from hf_fewshot_ner.data.token_blocks import write_tokens
from hf_fewshot_ner.training.masking import MASKING_UNITS, Masker
from hf_fewshot_ner.training.mlm import load_language_model, masked_losses

MLM_ALONE = dict.fromkeys(("train_file", "validation_file", "test_file", "unlabeled_file"))


@pytest.mark.parametrize("unit", MASKING_UNITS)
def test_masking_takes_15_percent_in_whole_units_and_hides_as_bert_does(unit, encoder_dir):
    tokenizer = AutoTokenizer.from_pretrained(encoder_dir)
    starts_word, is_text = np.arange(8000) % 2 == 0, np.arange(8000) < 7200
    ids, mask = np.where(is_text, 7, tokenizer.sep_token_id), Masker(tokenizer, unit, 0.15)
    inputs, labels = mask(ids, starts_word, [0])
    targets = labels != -100
    assert targets.sum() == targets[is_text].sum() == pytest.approx(1080, rel=0.08)
    assert (targets[::2] == targets[1::2]).all() == (unit != "subword")
    mean_run = targets.sum() / (np.diff(targets, prepend=False) & targets).sum()
    assert (mean_run > 5) == (unit == "span")
    assert [np.mean(inputs[targets] == id_) for id_ in (tokenizer.mask_token_id, 7)] == pytest.approx(
        [0.8, 0.1], abs=0.04
    )
    assert (inputs[~targets] == ids[~targets]).all() and (labels[targets] == 7).all()
    assert (mask(ids, starts_word, [0])[0] == inputs).all() and (mask(ids, starts_word, [1])[0] != inputs).any()


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "electra", "deberta-v2", "albert"])
def test_the_loss_at_the_targets_is_the_models_own(kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    model = AutoModelForMaskedLM.from_config(AutoConfig.for_model(kind, vocab_size=50, **sizes)).eval()
    ids, labels = torch.randint(5, 50, (2, 3, 10))
    targets = torch.arange(30).view(3, 10) % 4 == 0
    ours = masked_losses(model, ids, targets, labels[targets]).mean()
    torch.testing.assert_close(ours, model(input_ids=ids, labels=labels.masked_fill(~targets, -100)).loss)


def test_packing_loses_no_token_and_marks_words(encoder_dir, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(encoder_dir)
    texts = ["Aspirin eased xyz", "the hour " * 2000]
    corpus = write_tokens(texts, tokenizer, tmp_path / "tokens", 10_000)
    (ids,), (starts_word,) = corpus.blocks([0], corpus.tokens)
    assert ids.tolist() == [id_ for text in texts for id_ in tokenizer(text)["input_ids"][1:]]
    assert starts_word[:7].tolist() == [True, True, True, False, False, True, True]
    assert corpus.is_whole and corpus.words == 4003


def test_an_endless_corpus_stops_at_the_budget_in_flat_memory(encoder_dir, tmp_path):
    tokenizer, peaks = AutoTokenizer.from_pretrained(encoder_dir), []
    for budget in (10_000, 100_000):
        tracemalloc.start()
        corpus = write_tokens(iter(lambda: "the hour " * 25, None), tokenizer, tmp_path / "tokens", budget)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (corpus.tokens, corpus.is_whole) == (budget, False)
    assert peaks[1] < 1.5 * peaks[0]


def test_mlm_learns_held_out_text_and_gives_an_ordinary_checkpoint(cue_dir, toy_dir, write, tmp_path):
    write("docs/a.txt", "we often said drug1\n" * 300)
    settings = {"mlm_learning_rate": 1e-2, "mlm_epochs": 25, "mlm_batch_size": 16}
    result = rdaner(cue_dir, tmp_path / "run", domain_corpus=tmp_path / "docs", **settings, **MLM_ALONE)
    # Knowing only which four words occur would give 4.
    assert result.mlm["perplexity_after"] < 3 < 30 < result.mlm["perplexity_before"]
    assert not load_language_model(result.encoder)[1]
    flags = toy_flags(toy_dir, tmp_path / "meta", model_name_or_path=result.encoder, word_vectors_file=None)
    assert meta_train(flags).model.config.encoder_name == result.encoder


def test_a_dataset_streams_like_a_file(cue_dir, tmp_path):
    import datasets

    rows = {"abstract": (cue_dir / "pool.txt").read_text().splitlines()}
    datasets.Dataset.from_dict(rows).to_parquet(tmp_path / "corpus" / "train.parquet")
    source = {"domain_dataset_name": tmp_path / "corpus", "unlabeled_column_name": "abstract"}
    streamed = rdaner(cue_dir, tmp_path / "a", **source, **MLM_ALONE).mlm
    from_file = rdaner(cue_dir, tmp_path / "b", domain_corpus="pool.txt", **MLM_ALONE).mlm
    assert streamed | {"seconds": 0} == from_file | {"seconds": 0}


def test_an_encoder_without_a_head_gets_one_with_a_warning(encoder_dir, cue_dir, tmp_path, caplog):
    result = rdaner(cue_dir, tmp_path, model_name_or_path=encoder_dir, domain_corpus="pool.txt", **MLM_ALONE)
    assert not load_language_model(result.encoder)[1] and "no masked-LM head" in caplog.text
