import copy
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from cue_corpus import KNOWN, rdaner, sentences
from helpers import TEXTS, assert_same_entities
from scipy.special import expit, logit

from hf_fewshot_ner import Example, NerPipeline, evaluate_tagger, fit, read_examples
from hf_fewshot_ner.evaluation.calibration import fit_calibration
from hf_fewshot_ner.evaluation.reliability import Outcomes, reliability
from hf_fewshot_ner.evaluation.scoring import span_outcomes
from hf_fewshot_ner.models.crf_calibration import chances
from hf_fewshot_ner.self_training.retyping import Retyper
from hf_fewshot_ner.training.mlm import load_language_model
from hf_fewshot_ner.workflows import fit_adapting, fit_tuning, tuning
from hf_fewshot_ner.workflows.fit_evidence import Candidate, Evidence, Expectation


@pytest.fixture(scope="module")
def cues(cue_dir, tmp_path_factory):
    held_out = tmp_path_factory.mktemp("held_out") / "known.txt"
    held_out.write_text(sentences(200, KNOWN, 1, 9))
    known = read_examples(held_out)
    base = NerPipeline.from_pretrained(cue_dir / "lm", device="cpu")
    return SimpleNamespace(base=base, seed=read_examples(cue_dir / "seed.txt"), dev=known[:100], test=known[100:])


def stages_of(tagger):
    return {record["stage"]: record for record in tagger.model.config.card["training"]["stages"]}


def with_rate(monkeypatch, rate):
    settings = fit_tuning.replace(fit_tuning._ENCODER_TUNING, learning_rate=rate, head_learning_rate=rate, epochs=2)
    monkeypatch.setattr(fit_tuning, "_ENCODER_TUNING", settings)


def test_a_stage_is_kept_when_dev_shows_a_gain_and_the_base_is_unchanged(cues, monkeypatch, tmp_path):
    with_rate(monkeypatch, 3e-3)
    before = copy.deepcopy(cues.base.model.state_dict())
    tagger = fit(cues.seed, dev=cues.dev, model=cues.base, output_dir=tmp_path)
    assert stages_of(tagger)["fine-tuning"]["kept"]
    assert evaluate_tagger(tagger, cues.test)["f1"] > evaluate_tagger(cues.base.adapt(cues.seed), cues.test)["f1"] + 0.1
    torch.testing.assert_close(cues.base.model.state_dict(), before, rtol=0, atol=0)
    texts = [example.text for example in cues.test]
    assert_same_entities(NerPipeline.from_pretrained(tmp_path, device="cpu")(texts), tagger(texts))
    assert f"{100 * stages_of(tagger)['fine-tuning']['f1']:.1f}" in (tmp_path / "README.md").read_text()


def test_a_stage_that_does_harm_is_dropped(cues, monkeypatch):
    with_rate(monkeypatch, 1.0)
    tagger = fit(cues.seed, dev=cues.dev, model=cues.base)
    assert not stages_of(tagger)["fine-tuning"]["kept"]
    assert tagger.model.context.equal(cues.base.adapt(cues.seed).model.context)


def test_every_stage_runs_on_held_out_parts_that_it_never_learns_from(cues, cue_dir, monkeypatch):
    with_rate(monkeypatch, 3e-3)
    monkeypatch.setattr(fit_tuning, "_LEAST_VALIDATION_MENTIONS", 10)
    fine_tune, learned = tuning.fine_tune, []

    def recording(accelerator, model, tokenizer, examples, *rest, **options):
        learned.append({example.text for example in examples})
        fine_tune(accelerator, model, tokenizer, examples, *rest, **options)

    monkeypatch.setattr(tuning, "fine_tune", recording)
    stages = stages_of(fit(cues.seed, unlabeled=cue_dir / "pool.txt", model=cues.base))
    assert [record.get("mentions") for record in stages.values()] == [80, 80, 16, None]
    assert [len(texts & {example.text for example in cues.seed}) for texts in learned] == [64, 80]


@pytest.mark.parametrize(("count", "usual", "kept"), [(10, 0.03, True), (10, -0.03, False), (5000, 0.03, False)])
def test_few_labels_follow_the_usual_gain_and_many_overrule_it(count, usual, kept):
    dev = [Example.from_text(f"a{index}", [(0, 1, "X")]) for index in range(count)]
    right = [{"start": 0, "end": 1, "entity_group": "X"}]
    best = Candidate(None, None, [], [right] * count)
    worse = Candidate(None, Expectation(usual, 0.02, ()), [], [right * bool(index % 10) for index in range(count)])
    assert Evidence(dev[:1], dev).verdict(worse, best)["kept"] is kept


def test_with_no_time_there_is_still_a_tagger(cues, cue_dir):
    tagger = fit(cues.seed, unlabeled=cue_dir / "pool.txt", dev=cues.dev, minutes=1e-6, model=cues.base)
    assert [record.get("skipped") for record in stages_of(tagger).values()] == [None, "no time", "no time"]
    assert tagger.model.context.equal(cues.base.adapt(cues.seed).model.context)


def test_training_stops_at_its_deadline_with_the_rate_run_down(cues, monkeypatch):
    from accelerate import Accelerator

    from hf_fewshot_ner.training import loop
    from hf_fewshot_ner.training.schedule import Schedule

    class Ticking(loop.Objective):
        def forward(self, step):
            clock.append(step)
            return weight.sum()

    clock, objective = [], Ticking()
    objective.weight = weight = torch.nn.Parameter(torch.zeros(()))
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: len(clock), process_time=float))
    schedule = Schedule(max_steps=1000, eval_steps=1000, warmup_steps=0, max_seconds=10)
    assert loop.train(Accelerator(), objective, [{"params": [weight], "lr": 1.0}], dict, schedule)["step"] == 10
    assert weight.item() == pytest.approx(-sum(range(1, 11)) / 10, rel=1e-3)


def test_an_interruption_leaves_the_best_tagger_so_far(base, examples, tagger, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fit_tuning, "tune", interrupt)
    returned = fit(examples, model=base)
    assert returned.model.context.equal(tagger.model.context) and list(stages_of(returned)) == ["adapt"]
    with pytest.raises(KeyboardInterrupt):
        fit(examples, model=base, output_dir=tmp_path)
    assert_same_entities(NerPipeline.from_pretrained(tmp_path, device="cpu")(TEXTS), returned(TEXTS))


def test_bad_unlabelled_text_is_found_before_anything_is_saved(base, examples, tagger_dir, write, tmp_path):
    folder = shutil.copytree(tagger_dir, tmp_path / "tagger")
    with pytest.raises(ValueError, match="line 2"):
        fit(examples[:2], unlabeled=write("a.jsonl", '{"text": "a"}\n{'), model=base, output_dir=folder)
    assert (folder / "config.json").read_text() == (tagger_dir / "config.json").read_text()


def test_a_linear_tagger_can_be_fitted(cue_dir, cues, tmp_path):
    rdaner(cue_dir, tmp_path, max_rounds=0)
    assert evaluate_tagger(fit(cues.seed[:20], model=tmp_path), cues.test)["f1"] > 0.8


def test_retyping_mends_wrong_types_and_moves_no_span(cue_dir, tmp_path):
    path = tmp_path / "six.txt"
    path.write_text(sentences(90, range(3), 1, 0))
    gold, truth = read_examples(path)[:30], read_examples(path)[30:]
    teacher = NerPipeline.from_pretrained(cue_dir / "lm", device="cpu").adapt(gold)
    wrong = [Example.from_text(each.text, [(*each.entities[0][:2], "City")]) for each in truth]
    retyper = Retyper(load_language_model(str(cue_dir / "lm"))[0], teacher, teacher.entity_types)
    assert wrong != truth == retyper(teacher, gold, wrong)


def test_calibration_recovers_the_true_chances_and_with_no_spans_is_the_usual():
    random = np.random.RandomState(0)
    scores = expit(random.normal(3, 5, 20_000))
    outcomes = Outcomes(scores, random.random_sample(len(scores)) < 0.8 * expit(0.6 * logit(scores) - 1))
    calibration = fit_calibration(outcomes, [1, 0, 0.95])
    assert calibration == pytest.approx([0.6, -1, 0.8], abs=0.07)
    mended = outcomes._replace(scores=chances(scores, calibration))
    assert reliability(mended)["error"] < 0.02 < 0.2 < reliability(outcomes)["error"]
    assert fit_calibration(Outcomes(np.zeros(0), np.zeros(0)), [0.7, 0.1, 0.9]) == pytest.approx([0.7, 0.1, 0.9])


def test_fitted_scores_match_precision_and_adapting_again_forgets_the_calibration(cues):
    tagger = fit(cues.seed, model=cues.base)
    texts, adapted = [example.text for example in cues.test], cues.base.adapt(cues.seed)
    raw, calibrated = (span_outcomes(cues.test, each(texts)) for each in (adapted, tagger))
    slope, bias, ceiling = tagger.model.config.score_calibration
    assert calibrated.scores == pytest.approx(ceiling * expit(slope * logit(raw.scores) + bias))
    assert (slope, bias, ceiling) != pytest.approx(fit_adapting.ADAPTED.calibration, abs=0.01)
    assert_same_entities(tagger.adapt(cues.seed)(texts), adapted(texts))


def test_the_command_saves_its_threshold_and_prints_its_stages(cli, labels_file, encoder_dir, tmp_path):
    flags = ["--model", encoder_dir, "--output", tmp_path / "tagger"]
    assert "no such file" in cli("fit", labels_file, *flags, "--unlabeled", tmp_path / "absent", code=1).err
    stages = json.loads(cli("fit", labels_file, *flags, "--threshold", 0.4, "--json").out)
    assert stages[1]["skipped"] == "no unlabelled text" and 0 <= stages[0]["f1"] <= 1
    tagger = NerPipeline.from_pretrained(tmp_path / "tagger", device="cpu")
    assert tagger.model.config.threshold == 0.4 and any(tagger(TEXTS))
