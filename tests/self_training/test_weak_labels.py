import numpy as np
import pytest
from helpers import TEXTS

from hf_fewshot_ner import Example
from hf_fewshot_ner.models.crf_decoding import ScoredSpan
from hf_fewshot_ner.self_training.weak_labels import RULES, Guess, guess_labels

GUESS = Guess(
    Example.from_text("a b c d e f g"),
    ["X", "Y"],
    [ScoredSpan(0, 2, 0, 0.9), ScoredSpan(3, 5, 1, 0.5)],
    marginal=np.array([0.95, 0.9, 0.6, 0.9, 0.6, 0.99, 0.4]),
)


def test_the_papers_rule_makes_a_broken_span_outside():
    labelled = GUESS.labelled("outside", 0.7)
    assert labelled.tags() == ["B-X", "I-X", "O", "O", "O", "O", "O"] and not labelled.unlabelled


def test_our_rule_leaves_doubtful_words_and_whole_spans_unlabelled():
    labelled = GUESS.labelled("unlabelled", 0.7)
    assert labelled.entities == ((0, 3, "X"),)
    assert [labelled.text[start:end] for start, end in labelled.unlabelled] == ["c d e", "g"]


@pytest.mark.parametrize("rule", RULES)
def test_with_no_threshold_the_labels_are_the_taggers(rule, tagger):
    guesses = guess_labels(tagger, [Example.from_text(text) for text in TEXTS])
    found = [guess.labelled(rule, 0).to_dict()["entities"] for guess in guesses]
    assert any(found)
    assert found == [[{key: each[key] for key in each.keys() - {"score"}} for each in row] for row in tagger(TEXTS)]
    # A span is no more probable than any of its words' tags.
    assert all(
        span.score <= guess.marginal[span.start : span.end].min() + 1e-6 for guess in guesses for span in guess.spans
    )
