import json
import shlex

import comparison
import pytest
import yaml
from helpers import ROOT, toy_flags

from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.evaluation.counts import paired_difference


def test_a_grid_chooses_on_dev_pairs_its_episodes_and_skips_finished_cells(
    toy_dir, write, tmp_path, monkeypatch, capsys
):
    flags = shlex.join(flag for flag in toy_flags(toy_dir, None) if not flag.startswith("--data_dir"))
    finetune = {"flags": "--method finetune --num_test_episodes 6", "testing": ["--adapt_steps 0", "--adapt_steps 10"]}
    rows = {"protonet": {"flags": "--method protonet"}, "finetune": finetune}
    table = {"scenarios": ["toy.yaml"], "flags": flags, "reference": "protonet"}
    table["rows"] = {name: row | {"encoder": "gru"} for name, row in rows.items()}
    write("toy.yaml", "sampler: greedy")
    grid = write("grid.yaml", yaml.safe_dump({"encoders": {"gru": ""}, "tables": {"tiny": table}}))
    places = f"--grid {grid} --data_dir {toy_dir} --work_dir {tmp_path} --output {tmp_path} --figure {tmp_path}/a.png"
    monkeypatch.setattr("sys.argv", ["", *places.split()])
    comparison.main()
    printed = capsys.readouterr().out
    own, reference = (json.loads((tmp_path / f"tiny/toy/{name}.json").read_text()) for name in ("finetune", "protonet"))
    assert own["chosen"] == "--adapt_steps 10" and own["settings"]["seed"] == 0
    mean, _ = paired_difference(own["counts"]["4way_1shot"], reference["counts"]["4way_1shot"])
    assert f"| {100 * mean:+.1f} ±" in printed and (tmp_path / "a.png").is_file()

    monkeypatch.setattr(comparison, "meta_train", lambda *_, **__: 1 / 0)
    comparison.main()
    assert capsys.readouterr().out == printed
    write("toy.yaml", "sampler: k_2k")
    with pytest.raises(ZeroDivisionError):
        comparison.main()


def test_a_run_gets_the_steps_that_fit_its_time_and_fewner_is_tuned_at_test_time(toy_dir, write, tmp_path):
    flags = [flag for flag in toy_flags(toy_dir, None) if not flag.startswith("--data_dir")]
    plan = comparison.Plan({}, flags, ["--tasks_per_step 1"], ["--eval_inner_steps 0", "--eval_inner_steps 8"], None, 1)
    runner = comparison.Runner(write("toy.yaml", "sampler: greedy"), plan, toy_dir, tmp_path / "work")
    run = runner.run

    def at_two_seconds_a_step(*flags, **options):
        result = run(*flags, **options)
        result.progress["seconds"] = 2.0 * result.progress["step"]
        return result

    runner.run = at_two_seconds_a_step
    cell = runner.measure()
    assert [each["step"] for each in cell["history"]] == [15, 30]
    assert cell["dev_scores"]["--eval_inner_steps 0"] != cell["dev_scores"]["--eval_inner_steps 8"]


@pytest.mark.parametrize(("final_score", "kept_steps"), [(0.1, 6), (0.5, 12)])
def test_the_best_short_run_is_kept_only_if_it_beats_the_final_one(toy_dir, write, tmp_path, final_score, kept_steps):
    flags = [flag for flag in toy_flags(toy_dir, None) if not flag.startswith("--data_dir")]
    plan = comparison.Plan({}, flags, ["--learning_rate 0.01", "--learning_rate 0.02"], [], None, 2, 1)
    runner = comparison.Runner(write("toy.yaml", "sampler: greedy"), plan, toy_dir, tmp_path / "work")
    scores = {("0.01", "--max_steps=6"): 0.2, ("0.02", "--max_steps=6"): 0.3, ("0.02", "--max_steps=12"): final_score}
    runner.seconds_per_step = lambda: 10.0
    runner.dev_score = lambda training, _: scores[training[1], training[2]]
    cell = runner.measure()
    assert cell["settings"]["learning_rate"] == 0.02
    assert cell["history"][-1]["step"] == kept_steps


def test_tuning_steps_shorten_the_tuning_runs_of_a_table_with_minutes(tmp_path):
    runner = comparison.Runner(tmp_path, comparison.Plan({}, [], [], [], 3, 2), tmp_path, tmp_path)
    runner.seconds_per_step = lambda: 10.0
    assert [parse_run(flags).run.max_steps for flags in runner.lengths()] == [3, 12]


def test_pairing_cancels_what_the_episodes_share():
    better, worse = ([[correct + gain, 10, 10] for correct in range(9)] for gain in (1, 0))
    assert paired_difference(better, worse[:5]) == pytest.approx((0.1, 0))
    with pytest.raises(ValueError, match="same episodes"):
        paired_difference([[1, 1, 1]], [[1, 1, 2]])


def test_the_papers_methods_get_the_same_protocol_and_tuning_allowance():
    grid = yaml.safe_load((ROOT / "benchmarks" / "comparison.yaml").read_text())
    table, config = grid["tables"]["paper"], ROOT / "recipes/configs/scenarios/genia_types.yaml"
    for row in table["rows"].values():
        settings = parse_run(
            [str(config), *f"{table['flags']} {grid['encoders'][row['encoder']]} {row['flags']}".split()]
        )
        assert settings.data.other_entities == settings.data.train_other_entities == "exclude"
        assert settings.data.num_validation_episodes == 30
        assert row["training"] == table["rows"]["fewner"]["training"]
        has_test_time_settings = settings.method.method not in ("protonet", "snail")
        assert len(row.get("testing", [])) == 3 * has_test_time_settings


def test_every_cell_of_the_published_grid_parses():
    grid = yaml.safe_load((ROOT / "benchmarks" / "comparison.yaml").read_text())
    for table in grid["tables"].values():
        budgets = set()
        for index, row in enumerate([*table["rows"].values()]):
            config = ROOT / "recipes/configs/scenarios" / f"{table['scenarios'][index % len(table['scenarios'])]}.yaml"
            parts = [table["flags"], grid["encoders"][row["encoder"]], row.get("flags", "")]
            run = parse_run(
                [str(config), *" ".join(parts + row.get("training", []) + row.get("testing", [])).split()]
            ).run
            budgets.add((table.get("minutes") or run.max_steps, run.tasks_per_step))
        assert len(budgets) == 1
