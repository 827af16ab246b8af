import gzip
import json

import pyarrow.parquet
import pytest

from hf_fewshot_ner import InputError, read_examples
from hf_fewshot_ner.data import textfile

GOOD = '{"text": "In Oslo", "label": [[3, 7, "City"]]}\n'
BAD_RECORDS = {
    '{"text": "In Rome", "label": [[3, 7, "Ci': "cut off",
    '{"text": "In Rome", "label": [[3, 70, "City"]]}': "past the text",
    '{"text": "In Rome", "label": [[-4, 7, "City"]]}': "negative",
    '{"text": "In Rome", "label": [[3, 3, "City"]]}': "does not end after",
    '{"text": "In Rome", "label": [[2, 3, "City"]]}': "white space",
    '{"text": "In Rome", "label": [[3.5, 7, "City"]]}': "whole number",
    '{"text": "In Rome", "spans": [{"start": 0, "end": 2, "label": "City", "text": "Rome"}]}': "should be 'Rome'",
    '{"tokens": ["In", "Rome"], "tags": ["O"]}': "differ",
    '{"tokens": ["In", null], "tags": ["O", "O"]}': "missing value",
    '{"label": []}': "no text",
    "[" * 5000: "nested deeper",
}


@pytest.mark.parametrize("line", BAD_RECORDS, ids=BAD_RECORDS.values())
def test_a_bad_record_is_named_or_skipped_and_counted(line, write, cli):
    path = write("labels.jsonl", GOOD + line + "\n")
    result = cli("convert", path, code=1)
    assert not result.out
    assert all(part in result.err for part in (f"{path}, line 2", BAD_RECORDS[line], "--skip-bad"))
    result = cli("convert", path, "--skip-bad")
    assert json.loads(result.out)["text"] == "In Oslo" and "bad records skipped: 1" in result.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "\n\n", "empty"),
        ("a.conll", "In\tO\nOslo\nnow\tO\nRome\tB-City\n", "line 2.*'Oslo' stands alone"),
        ("a.jsonl", '{"tokens": ["In", "Oslo"], "ner_tags": [0, 1]}', "line 1.*--label-names"),
        ("a.txt", "In [Oslo](City and [Rome](City).", "line 1.*unclosed"),
        ("a.txt", "Just some prose.\nAnd more of it here.\n", "no labels"),
        ("a.csv", 'text,label\n"open,[]\n', "line 2.*quotation marks"),
        ("a.pdf", b"%PDF-1.7 ...", "PDF"),
        ("a.docx", b"PK\x03\x04....", "Word"),
        ("a.conll.gz", gzip.compress(b"a\tO\n" * 999)[:-9], "damaged"),
        ("a.parquet", b"PAR1 broken", "damaged"),
        ("a.conll", "é\tO\né\tB-X\n".encode() + b"\xff\tO\n", "line 3.*not valid utf-8"),
        ("a.txt", "".join(f"[a{index}](T{index})\n" for index in range(501)), "limit is 500"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_is_refused_with_its_name(name, content, message, write):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_examples(write(name, content))


def test_several_faults_are_listed_together(write):
    with pytest.raises(InputError, match=r"(?s)line 2.*line 3.*line 9.*and 12 more"):
        read_examples(write("a.jsonl", GOOD + "{\n" * 20))


def test_damaged_parquet_metadata_is_named(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}, metadata={"huggingface": "{"}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"a\.parquet.*damaged"):
        read_examples(tmp_path / "a.parquet")


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: no such file"):
        read_examples(tmp_path / "gone")


def test_size_limits(write, monkeypatch):
    monkeypatch.setattr(textfile, "EXPANSION_ALLOWANCE", 1000)
    with pytest.raises(InputError, match="expands more than"):
        read_examples(write("a.gz", gzip.compress((b"a" * 99_999 + b"\n") * 50)))
    monkeypatch.setattr(textfile, "MAX_RECORD_CHARACTERS", 100)
    with pytest.raises(InputError, match="line 2: longer than the limit"):
        read_examples(write("a.jsonl", GOOD + "x" * 200))
