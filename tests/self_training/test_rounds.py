from hf_fewshot_ner import Example
from hf_fewshot_ner.self_training.rounds import self_train


class Scripted:
    """A tagger is its round's number."""

    def __init__(self, scores):
        self.scores, self.teachers = scores, []

    def label(self, teacher, number, threshold):
        self.teachers.append(teacher)
        return [Example.from_text("Oslo", [(0, 4, "City")])]

    def learn(self, weak, number, threshold):
        return number

    def score(self, tagger):
        return self.scores[tagger]


def test_each_round_is_taught_by_the_last_until_patience_runs_out():
    learner = Scripted([0.5, 0.4, 0.6, 0.6, 0.5, 0.9])
    history = self_train(learner, 0, thresholds=[0.5], max_rounds=10, patience=2)
    assert history.best.tagger == 2 and learner.teachers == [0, 1, 2, 3]


def test_with_no_dev_data_every_round_runs_and_the_last_is_kept():
    assert self_train(Scripted([None] * 4), 0, thresholds=[0.5], max_rounds=3).best.tagger == 3
