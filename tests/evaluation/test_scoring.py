import json
from dataclasses import replace

import pytest
import seqeval.metrics
from hypothesis import given
from hypothesis import strategies as st

from hf_fewshot_ner import Example, NerMetric, cross_validate, evaluate_tagger
from hf_fewshot_ner.data.episodes.sampler import EpisodeSampler
from hf_fewshot_ner.evaluation.counts import Comparison, counts_table, type_scores
from hf_fewshot_ner.evaluation.cross_validation import assign_folds
from hf_fewshot_ner.evaluation.scoring import score_predictions
from hf_fewshot_ner.models.text_tags import tag_names, tags_to_spans
from hf_fewshot_ner.training.episode_features import EpisodeEncoder
from hf_fewshot_ner.training.episode_scoring import count_spans
from hf_fewshot_ner.training.method import Fewner

WORDS = list("abcdefgh")
GOLD = Example.from_words(WORDS, ["B-X", "B-X", "B-X", "I-X", "B-Y", "O", "O", "O"])
FOUND = Example.from_words(WORDS, ["B-X", "B-Y", "B-X", "O", "O", "O", "B-Y", "O"]).to_dict()["entities"]


def test_the_metric_gives_mean_and_pooled_f1(tmp_path):
    scores = NerMetric(cache_dir=str(tmp_path)).compute(
        predictions=[["PER", "PER", "O"], ["B-PER", "B-a-b", "O", "O"], ["O"]],
        references=[["B-PER", "I-PER", "O"], ["S-PER", "O", "S-PER", "S-PER"], ["O"]],
        episodes=[0, 1, 1],
    )
    assert (scores["f1"], scores["micro_f1"], scores["ci95"]) == pytest.approx((0.7, 4 / 7, 1.96 * 0.3))
    assert json.loads(json.dumps(scores))["per_type"]["PER"] == {
        "precision": 1,
        "recall": 0.5,
        "f1": 2 / 3,
        "support": 4,
    }


@given(data=st.data(), lengths=st.lists(st.integers(1, 8), min_size=1, max_size=4))
def test_the_span_counter_agrees_with_seqeval(data, lengths):
    tag = st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])
    predicted, gold = ([data.draw(st.lists(tag, min_size=n, max_size=n)) for n in lengths] for _ in range(2))
    comparisons = [Comparison(*map(tags_to_spans, pair)) for pair in zip(predicted, gold, strict=True)]
    ours = type_scores(counts_table(comparisons).sum(0))
    for name in ("precision", "recall", "f1"):
        assert ours[name] == pytest.approx(getattr(seqeval.metrics, f"{name}_score")(gold, predicted, zero_division=0))


def test_scores_and_kinds_of_mistake():
    scores = score_predictions([GOLD], [FOUND])
    assert (scores["precision"], scores["recall"], scores["per_type"]["X"]["f1"]) == (0.25, 0.25, 0.4)
    found = {
        kind: [(case["gold"] or case["predicted"])["word"] for case in cases]
        for kind, cases in scores["mistakes"].items()
    }
    assert found == {"missed": ["e"], "spurious": ["g"], "wrong_boundary": ["c d"], "wrong_type": ["b"]}


def test_what_nobody_labelled_is_not_a_mistake():
    assert not score_predictions([replace(GOLD, unlabelled=((12, 13),))], [FOUND])["mistakes"]["spurious"]
    assert score_predictions([replace(GOLD, labelled_types=frozenset("X"))], [FOUND])["precision"] == 0.5


def test_one_long_document_has_an_interval():
    document = Example.from_text("Oslo won. " * 100, [(start, start + 4, "City") for start in range(0, 1000, 10)])
    scores = score_predictions([document], [document.to_dict()["entities"][::2]])
    assert 0.5 < scores["f1_interval"][0] < scores["f1"] < scores["f1_interval"][1] < 0.8


def test_sentences_from_training_draw_a_warning(tagger, examples, caplog):
    evaluate_tagger(tagger, [Example.from_text("In Oslo.", [(3, 7, "City")])])
    assert not caplog.messages
    assert evaluate_tagger(tagger, examples[:2])["f1"] == 1
    assert "also occur in training, which flatters the score: 2" in caplog.text


def test_duplicates_share_a_fold_and_types_are_spread(examples):
    sentences = [*examples, *(Example.from_words(each.word_strings, each.tags()) for each in examples)]
    folds = assign_folds(sentences, 2)
    assert folds[:6] == folds[6:]
    assert folds[3] != folds[4]  # the two sentences with a city


def test_cross_validation_scores_only_unseen_sentences(base):
    def document(names):
        text = "".join(f"They moved to Oslo with {index}x. " for index in range(len(names)))
        return Example.from_text(text, [(28 * index + 14, 28 * index + 18, name) for index, name in enumerate(names)])

    assert cross_validate(base, [document("AAAAAA")])["f1"] == 1
    # Each type is in one sentence, so only a leak through the copy could get it right.
    assert cross_validate(base, [document("ABCDEF")] * 2)["f1"] == 0


def test_episode_counts_equal_seqevals(base, examples, tmp_path):
    from hf_fewshot_ner.models.crf import viterbi

    model, sampler = base.model, EpisodeSampler(examples, ways=2, other_entities="outside")
    episodes, encode = [sampler[index] for index in range(6)], EpisodeEncoder(base.model, base.tokenizer)
    for episode, (correct, predicted, gold) in zip(episodes, count_spans(Fewner(model), encode, episodes), strict=True):
        support, query = encode([episode])
        emissions = model.head.emissions(
            model.head.prepare(query.features, query.is_first), model.adapt_context(support, steps=8), 2
        )
        paths = viterbi(query.by_sentence(emissions), query.mask, model.head.transitions(2))
        tags = [[tag_names(episode.types)[tag] for tag in path if tag >= 0] for path in paths]
        scores = NerMetric(cache_dir=str(tmp_path)).compute(
            predictions=tags, references=[each.tags() for each in episode.query]
        )
        assert scores["f1"] == pytest.approx(2 * correct / (predicted + gold))
