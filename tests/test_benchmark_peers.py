"""Each measurement raises unless both sides give the same answers, so these check the package against its peers."""

import pytest
from helpers import meta_train, toy_flags
from speed_crf import measure_crf
from speed_episodes import measure_meta_step, measure_scoring


@pytest.mark.parametrize("work", ["loss", "viterbi"])
def test_the_crf_agrees_with_pytorch_crf(work):
    assert measure_crf(work, 11, "cpu", rounds=1)["rounds"] == 1


def test_meta_gradients_and_scores_agree_with_a_plain_algorithm_1(toy_dir, tmp_path):
    meta_train(toy_flags(toy_dir, tmp_path, ways=5, max_steps=30, eval_steps=30, learning_rate=5e-3))
    assert measure_meta_step(tmp_path, toy_dir / "toy.txt", "cpu", rounds=1)["rounds"] == 1
    assert measure_scoring(tmp_path, toy_dir / "toy.txt", "cpu", count=10, rounds=1)["agreement"] == 1
