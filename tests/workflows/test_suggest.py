import json

import pytest
from helpers import TEXTS

from hf_fewshot_ner import read_examples, suggest


def test_a_first_batch_is_varied(base):
    topics = ["Aspirin eased the migraine within an hour", "They moved from New York to Oslo", "Nobody came"]
    texts = [
        f"{topic} {mark}" for topic, copies in zip(topics, (12, 6, 6), strict=True) for mark in "abcdefghijkl"[:copies]
    ]
    chosen = suggest(base, texts, count=3)
    assert sorted(example.text[:-2] for example in chosen) == sorted(topics)
    assert not any(example.entities for example in chosen)


def test_an_adapted_tagger_asks_for_what_it_doubts(base, write):
    tagger = base.adapt(
        read_examples(
            write(
                "a.txt", "\n".join(f"the [Oslo]({name}) {name}" for name in "AB") + "\nNobody came to the meeting\n" * 9
            )
        )
    )
    sure = ["Nobody came to the meeting" + " meeting" * count for count in (1, 2, 3)]
    assert [example.text for example in suggest(tagger, [*sure, "the Oslo"], count=1)] == ["the Oslo"]


@pytest.mark.parametrize(
    ("name", "flags"), [("next.json", []), ("next.jsonl", ["--to", "doccano"]), ("next.jsonl", [])]
)
def test_suggestions_skip_known_sentences_and_are_read_back(name, flags, cli, tagger, tagger_dir, write, tmp_path):
    test = write("test.txt", "They moved to [New York](City) because of a sore throat .\n")
    result = cli(
        "suggest", tagger_dir, write("a.txt", " ".join(TEXTS)), "--exclude", test, "-o", tmp_path / name, *flags
    )
    (example,) = read_examples(tmp_path / name)  # the first text is one that the tagger learned from
    assert example.text == TEXTS[1] and "only 1 sentences" in result.err
    assert example.entities and list(example.entities) == [
        (e["start"], e["end"], e["entity_group"]) for e in tagger(TEXTS[1])
    ]
    if flags:
        assert json.loads((tmp_path / name).read_text())["label"] == list(map(list, example.entities))


def test_corrected_suggestions_are_never_replaced(cli, tagger_dir, write):
    texts, output = write("a.txt", TEXTS[1]), write("next.json", "corrected")
    assert "other work" in cli("suggest", tagger_dir, texts, "-o", output, code=1).err
    assert "nothing to suggest" in cli("suggest", tagger_dir, texts, "--exclude", texts, code=1).err
    assert output.read_text() == "corrected"


def test_files_are_read_as_files_and_markup_is_excluded(tagger, write):
    pool = write("pool.txt", "They moved to Oslo last spring.\nShe takes insulin for her asthma.")
    test = write("test.txt", "They moved to [Oslo](City) last spring.")
    chosen = suggest(tagger, [str(pool)], exclude=str(test))
    assert [example.text for example in chosen] == ["She takes insulin for her asthma."]
    with pytest.raises(ValueError, match=r"absent\.txt: no such file"):
        suggest(tagger, ["absent.txt"])
