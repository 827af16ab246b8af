"""What the reader mends or warns of."""

import json

import pytest

from hf_fewshot_ner import read_examples

TEXT = "Python runs at New York University in Berlin-based labs"


def words(examples):
    return [(example.text[start:end], name) for example in examples for start, end, name in example.entities]


@pytest.mark.parametrize(
    ("spans", "options", "expected", "note"),
    [
        ([[14, 24, "A"]], {}, [("New York", "A")], "trimmed"),
        ([[38, 44, "A"]], {}, [("Berlin", "A")], ""),
        ([[1, 6, "A"]], {}, [("Python", "A")], "P[ython]"),
        ([[1, 6, "A"]], {"mid_word": "split"}, [("ython", "A")], "words split"),
        ([[0, 2, "A"], [2, 6, "B"]], {}, [("Py", "A"), ("thon", "B")], "words split"),
        ([[15, 23, "A"], [15, 34, "B"]], {}, [("New York University", "B")], "nested"),
        ([[15, 34, "B"], [15, 23, "A"]], {"nested": "innermost"}, [("New York", "A")], "nested"),
        ([[15, 23, "A"], [19, 34, "B"]], {}, [("York University", "B")], "overlapping"),
        ([[0, 6, "A"], [0, 6, "A"]], {}, [("Python", "A")], "doubled"),
        ([[0, 6, "B"], [0, 6, "A"]], {}, [("Python", "B")], "second type"),
        ([{"start": 0, "end": 6, "label": "A", "score": 0.7}], {}, [("Python", "A")], "unreviewed"),
        ([[0, 6, "Lang"], [7, 11, "lang"]], {}, [("Python", "Lang"), ("runs", "lang")], "only by case"),
    ],
)
def test_span_rules(spans, options, expected, note, caplog):
    assert words(read_examples([{"text": TEXT, "entities": spans}], **options)) == expected
    assert note in caplog.text if note else not caplog.messages


@pytest.mark.parametrize(
    ("text", "start", "habit"),
    [
        ("😀😀 in Oslo now", 8, "UTF-16"),
        ("a\r\nb\r\nOslo now", 4, "CRLF"),
        ("a\nb\nOslo now", 6, "CRLF"),
        ("e\u0301te\u0301 Oslo", 4, "accent"),
    ],
)
@pytest.mark.parametrize("quote", ["Oslo", None])
def test_offsets_in_other_units_are_mended(text, start, habit, quote, caplog):
    span = {"start": start, "end": start + 4, "label": "City", "text": quote}
    assert words(read_examples([{"text": text, "spans": [span]}])) == [("Oslo", "City")]
    assert habit in caplog.text


def test_a_discontinuous_span_is_joined(write, caplog):
    write("a.txt", "lung and liver cancer")
    assert words(read_examples(write("a.ann", "T1\tDisease 0 4;15 21\tlung cancer"))) == [
        ("lung and liver cancer", "Disease")
    ]
    assert "discontinuous" in caplog.text


def test_of_several_annotators_the_latest_wins(caplog):
    def version(name, day):
        return {"updated_at": f"2026-01-0{day}", "result": [{"value": {"start": 0, "end": 6, "labels": [name]}}]}

    task = {"data": {"text": TEXT}, "annotations": [version("New", 2), version("Old", 1)]}
    assert words(read_examples([task])) == [("Python", "New")]
    assert "several annotators" in caplog.text


def test_a_later_file_corrects_an_earlier_one(write):
    old = write("old.txt", "[Oslo](Person), then.\nIn [Rome](City).")
    new = write("new.conll", "Oslo\tB-City\n,\tO\nthen\tO\n.\tO\n\nAnn\tB-Person\n")
    assert words(read_examples(old, new)) == [("Oslo", "City"), ("Rome", "City"), ("Ann", "Person")]


def test_a_file_labelled_for_some_types_says_so_through_convert(write, cli):
    old, new = write("old.txt", "Ann is in [Rome](City)."), write("new.txt", "[Ann](Person) left.")
    assert "labelled in some places and not in others" in cli("convert", old, new).err
    result = cli("convert", old, new, "--labelled-for", f"{old}=City")
    assert "not in others" not in result.err
    again = read_examples(map(json.loads, result.out.splitlines()))
    assert [example.labelled_types for example in again] == [{"City"}, None]


@pytest.mark.parametrize("name", ["answer.txt", "answer.json", "answer.jsonl"])
@pytest.mark.parametrize("form", ["{0}\n{0}", "[\n{0},\n{0}\n]"])
def test_json_between_markdown_fences_is_read(write, name, form):
    content = form.format('{"text": "In Oslo", "entities": [{"text": "Oslo", "type": "City"}]}')
    examples = read_examples(write(name, f"```json\n{content}\n```\n"))
    assert [example.entities for example in examples] == [((3, 7, "City"),)] * 2
