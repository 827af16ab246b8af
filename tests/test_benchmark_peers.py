"""The speed benchmarks' baselines must give the package's answers, and the benchmarks must notice if they do not."""

import numpy as np
import pytest
import research_page
from helpers import meta_train, toy_flags
from speed_crf import measure_crf
from speed_episodes import measure_meta_step, measure_scoring
from word_vectors import embed, write_vectors

from hf_fewshot_ner.data.word_vectors import read_word_vectors
from hf_fewshot_ner.models import crf
from hf_fewshot_ner.models.head_slots import SlotHead


@pytest.mark.parametrize(("work", "function"), [("loss", "negative_log_likelihood"), ("viterbi", "viterbi")])
def test_the_crf_agrees_with_pytorch_crf_and_a_wrong_one_would_not(work, function, monkeypatch):
    assert measure_crf(work, 11, "cpu", rounds=1)["ratio"] > 0
    right = getattr(crf, function)
    monkeypatch.setattr(crf, function, lambda emissions, *rest: right(-emissions, *rest))
    with pytest.raises(AssertionError, match=r"not (close|equal)"):
        measure_crf(work, 11, "cpu", rounds=1)


def test_meta_gradients_and_scores_agree_with_a_plain_algorithm_1(toy_dir, tmp_path, monkeypatch):
    meta_train(toy_flags(toy_dir, tmp_path, ways=5, max_steps=30, eval_steps=30, learning_rate=5e-3))
    assert measure_meta_step(tmp_path, toy_dir / "toy.txt", "cpu", rounds=1)["ratio"] > 0
    assert measure_scoring(tmp_path, toy_dir / "toy.txt", "cpu", count=10, rounds=1)["agreement"] == 1
    monkeypatch.setattr(SlotHead, "step_size", lambda self, num_types: 0.5 * self.inner_learning_rate)
    with pytest.raises(AssertionError, match="not close"):
        measure_meta_step(tmp_path, toy_dir / "toy.txt", "cpu", rounds=1)


def test_the_research_page_shows_the_saved_results():
    assert research_page.PAGE.read_text("utf-8") == research_page.render()


def test_a_words_vector_does_not_depend_on_the_words_beside_it_and_reads_back(encoder_dir, tmp_path):
    words = ["a", "il-2", "nf-kappab", "monocytes"]
    assert embed(words, encoder_dir)[0] == pytest.approx(embed(words[:1], encoder_dir)[0], abs=1e-5)
    write_vectors(words, encoder_dir, 3, tmp_path / "vectors" / "words.txt")
    vectors = read_word_vectors(tmp_path / "vectors" / "words.txt")
    assert list(vectors) == words
    assert np.stack(list(vectors.values())).shape == (4, 3)
    assert np.std(list(vectors.values()), ddof=1) == pytest.approx(0.4, abs=1e-3)
