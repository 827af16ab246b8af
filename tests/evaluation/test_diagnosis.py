"""Seeing why a type is weak, in any system."""

import pytest

from hf_fewshot_ner import Example, evaluate_tagger

GOLD = [Example.from_text("Ann met Bob Lee in Oslo today", [(0, 3, "PER"), (8, 15, "PER"), (19, 23, "LOC")])]
FOUND = [
    {"start": 0, "end": 3, "label": "PER", "score": 0.9},
    {"start": 8, "end": 11, "label": "PER", "score": 0.4},
    {"start": 19, "end": 23, "label": "PER", "score": 0.6},
    {"start": 24, "end": 29, "label": "DATE", "score": 0.2},
]


def test_a_function_is_scored_with_its_confusions_and_thresholds():
    scores = evaluate_tagger(lambda texts: [FOUND], GOLD)
    assert (scores["precision"], scores["support"]) == (0.25, 3)
    assert scores["confusions"] == [{"gold": "LOC", "predicted": "PER", "count": 1}]
    assert scores["errors"]["PER"] == {"missed": 0, "spurious": 0, "wrong_boundary": 1, "wrong_type": 1}
    assert scores["mistakes"]["spurious"][0]["predicted"]["score"] == 0.2
    precisions = {row["threshold"]: row["precision"] for row in scores["by_threshold"]}
    assert (precisions[0], precisions[0.5], precisions[0.7]) == (0.25, 0.5, 1)
    assert evaluate_tagger(lambda texts: [FOUND], GOLD, threshold=0.7)["precision"] == 1


def test_tuples_need_no_score():
    scores = evaluate_tagger(lambda texts: [[(0, 3, "PER")] for _ in texts], GOLD)
    assert (scores["f1"], scores["by_threshold"], scores["errors"]["LOC"]["missed"]) == (0.5, [], 1)


@pytest.mark.parametrize("results", [FOUND, None, [], [[{"start": 0}]], [[("0", "3", "PER")]]])
def test_results_of_another_form_are_explained(results):
    with pytest.raises(TypeError, match="list of entities for each"):
        evaluate_tagger(lambda texts: results, GOLD)


def test_the_command_and_its_page_say_what_is_wrong(cli, write, tagger_dir, tmp_path):
    labels = write("test.txt", "[Aspirin](<b>City) eased the [migraine](Disease) within an hour. <script>\n")
    for _ in range(2):  # its own page may be replaced
        out = cli("evaluate", tagger_dir, labels, "--html", tmp_path / "page.html").out
    page = (tmp_path / "page.html").read_text()
    assert all(title in out and title in page for title in ("Confused types", "By threshold", "confusions"))
    assert "(score " in out and "&lt;b&gt;City" in page and "<script>" not in page
    assert "other work" in cli("evaluate", tagger_dir, labels, "--html", write("mine.html", "x"), code=1).err
