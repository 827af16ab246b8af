import json
import shutil
from html.parser import HTMLParser

import datasets
import openpyxl
import pytest
import torch
from helpers import TEXTS, assert_same_entities, python, spans, two_processes

from hf_fewshot_ner import NerPipeline, read_examples
from hf_fewshot_ner.data.corpus import Corpus
from hf_fewshot_ner.workflows import tagging

ROWS = [{"id": str(index), "text": text} for index, text in enumerate(TEXTS)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parse(output):
    return [json.loads(line) for line in output.splitlines()]


def many(count):
    return [{"id": index, "text": f"{TEXTS[index % 3]} {index}"} for index in range(count)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet", "a.xlsx"])
def test_records_keep_their_fields(name, cli, tagger, tagger_dir, write, tmp_path):
    write("a.jsonl", lines(ROWS))
    write("a.json", json.dumps(ROWS, indent=1))
    write("a.csv", "id;Text\n" + "".join(f"{row['id']};{row['text']}\r\n" for row in ROWS))
    datasets.Dataset.from_list(ROWS).to_parquet(tmp_path / "a.parquet")
    workbook = openpyxl.Workbook()
    for row in [ROWS[0].keys(), *map(dict.values, ROWS)]:
        workbook.active.append(list(row))
    workbook.save(tmp_path / "a.xlsx")
    records = parse(cli("tag", tagger_dir, tmp_path / name).out)
    assert_same_entities([record.pop("entities") for record in records], tagger(TEXTS))
    assert records == ROWS


def test_plain_text_is_read_by_line_paragraph_or_file(cli, tagger_dir, write):
    path = write("a.txt", "In Oslo\nnow\n\nthen")
    for flags, texts in [
        ([], ["In Oslo", "now", "then"]),
        (["--unit", "paragraph"], ["In Oslo\nnow", "then"]),
        (["--unit", "file"], [path.read_text()]),
    ]:
        assert [record["text"] for record in parse(cli("tag", tagger_dir, path, *flags).out)] == texts


def test_a_conll_file_gives_its_sentences(cli, tagger_dir, write):
    assert parse(cli("tag", tagger_dir, write("a.txt", "In O\nOslo B-City\nnow O\n")).out)[0]["text"] == "In Oslo now"


@pytest.mark.parametrize(
    "text",
    [
        "The donor is group O\nThe patient is group O\n",
        "The donor is group O\nThe patient is group B-positive\n",
        "Group O\nType O\nDonor A\n",
        "[Oslo](City) is <b>big</b>\nIn|O Oslo|B-City\n",
    ],
)
def test_raw_text_is_never_cut(text, write):
    assert list(Corpus([write("a.txt", text)]).texts()) == text.splitlines()


def test_an_output_is_replaced_only_while_it_is_as_it_was_written(cli, tagger_dir, write, tmp_path):
    command = ["tag", tagger_dir, write("a.txt", "\n".join(TEXTS)), "-o", output := tmp_path / "out.jsonl"]
    cli(*command)
    cli(*command)
    corrected = output.read_text().replace('"Drug"', '"Disease"', 1)
    output.write_text(corrected)
    assert "other work" in cli(*command, code=1).err and output.read_text() == corrected


@pytest.mark.parametrize("name", ["out.md", "out.conll", "out.spacy", "out.jsonl"])
def test_the_outputs_name_chooses_its_format(name, cli, tagger, tagger_dir, write, tmp_path):
    cli("tag", tagger_dir, write("a.txt", "\n".join(TEXTS)), "-o", tmp_path / name)
    read = [
        [(each.text[start:end], kind) for start, end, kind in each.entities] for each in read_examples(tmp_path / name)
    ]
    assert read == list(map(spans, tagger(TEXTS)))
    assert (tmp_path / name).read_bytes().startswith(b"{") == name.endswith("jsonl")


def test_markup_is_printed_and_csv_is_refused(cli, tagger_dir, write, tmp_path):
    path = write("a.txt", TEXTS[1])
    assert cli("tag", tagger_dir, path, "--to", "markup").out.startswith("The clinic in [Oslo](City) gave")
    assert ".csv files are not written" in cli("tag", tagger_dir, path, "-o", tmp_path / "a.csv", code=1).err


def test_a_nan_becomes_null(cli, tagger_dir, tmp_path):
    datasets.Dataset.from_dict({"text": ["Oslo"], "price": [float("nan")]}).to_parquet(tmp_path / "a.parquet")
    assert '"price": null' in cli("tag", tagger_dir, tmp_path / "a.parquet").out


def test_running_out_of_memory_names_the_document(cli, tagger_dir, write, monkeypatch):
    monkeypatch.setattr(NerPipeline, "forward", lambda *_, **__: torch.empty(2**50))
    error = cli("tag", tagger_dir, write("a.txt", "Oslo\nA longer line"), code=1).err
    assert "a.txt, line 2: there is not enough memory" in error and "Traceback" not in error


def test_a_full_disk_names_the_file(cli, tagger_dir, labels_file, write, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    for command in (["tag", tagger_dir, write("a.txt", "Oslo"), "--html"], ["convert", labels_file, "-o"]):
        assert f"{tmp_path / 'out'}: it could not be written (No space" in cli(*command, tmp_path / "out", code=1).err
    assert not list(tmp_path.glob("*out*"))


def test_standard_input_and_the_readers_accept_the_output(tagger, tagger_dir):
    records = parse(python("-m", "hf_fewshot_ner", "tag", tagger_dir, "-", stdin="\n".join(TEXTS)).stdout)
    assert_same_entities([record["entities"] for record in records], tagger(TEXTS))
    assert [len(example.entities) for example in read_examples(records)] == [len(found) for found in tagger(TEXTS)]


def test_a_folder_keeps_paths_and_skips_what_is_unreadable(cli, tagger_dir, write, tmp_path):
    good = [write("docs/a.txt", "In Oslo\r\nnow"), write("docs/deep/c.txt", "")]
    write("docs/b.pdf", b"%PDF-1.7")
    (tmp_path / "docs/dead.txt").symlink_to(tmp_path / "gone")
    for _ in range(2):  # the second run must not take the first one's output for input
        result = cli("tag", tagger_dir, tmp_path / "docs", "--output", tmp_path / "docs/out.jsonl")
        records = parse((tmp_path / "docs/out.jsonl").read_text())
        assert [(record["source"], record["text"]) for record in records] == [
            (str(good[0]), "In Oslo\r\nnow"),
            (str(good[1]), ""),
        ]
        assert result.err.count("b.pdf: this is a PDF") == result.err.count("dead.txt") == 1


def test_bad_records_and_other_columns(cli, tagger_dir, write):
    path = write("a.jsonl", lines([{"note": "Oslo"}, {"note": None}]))
    assert "--text-column" in cli("tag", tagger_dir, path, code=1).err
    assert "line 2" in cli("tag", tagger_dir, path, "--text-column", "note", code=1).err
    assert len(parse(cli("tag", tagger_dir, path, "--text-column", "note", "--skip-bad").out)) == 1


def test_annotators_do_not_pass_through_but_other_users_do(cli, tagger_dir, write):
    records = [
        {"text": "a", "_input_hash": 1, "_annotator_id": "secret", "_session_id": "secret"},
        {"text": "b", "user": "author"},
    ]
    result = cli("tag", tagger_dir, write("a.jsonl", lines(records)))
    assert "secret" not in result.out + result.err and "author" in result.out


def test_an_unadapted_checkpoint_is_refused(cli, base, write, tmp_path):
    base.save_pretrained(tmp_path / "base")
    assert "not adapted" in cli("tag", tmp_path / "base", write("a.txt", "Oslo"), code=1).err


def test_labels_that_a_person_made_are_not_overwritten(cli, tagger_dir, write):
    labels = write(
        "labels.jsonl", lines([{"text": "Oslo", "entities": [{"start": 0, "end": 4, "entity_group": "City"}]}])
    )
    assert "other work" in cli("tag", tagger_dir, write("a.txt", "Oslo"), "-o", labels, code=1).err


@pytest.mark.parametrize(
    ("change", "tagged_again"), [("nothing", 6), ("input", 11), ("threshold", 14), ("calibration", 14)]
)
def test_a_killed_run_resumes_where_it_still_holds(change, tagged_again, cli, tagger_dir, write, tmp_path, monkeypatch):
    documents, output, seen = many(14), tmp_path / "out.jsonl", []
    preprocess = NerPipeline.preprocess

    def dies_once(self, texts):
        seen.extend(texts)
        if len(seen) == 12 and not list(tmp_path.glob("died")):
            write("died", "")
            raise KeyboardInterrupt
        return preprocess(self, texts)

    monkeypatch.setattr(tagging, "_ROUND_DOCUMENTS", 4)
    monkeypatch.setattr(NerPipeline, "preprocess", dies_once)
    cli("tag", tagger_dir, write("in.jsonl", lines(documents)), "-o", output, code=130)
    assert not output.exists()
    with next(tmp_path.glob("*.partial")).open("a") as file:
        file.write('{"id": 8, "te')
    seen.clear()
    if change == "input":
        documents[3]["text"] = "Edited"
    if change == "calibration":
        tagger = NerPipeline.from_pretrained(tagger_dir)
        tagger.model.config.set_score_calibration([1.0, 0.0, 0.9])
        tagger.save_pretrained(tagger_dir := tmp_path / "calibrated")
    cli(
        "tag",
        tagger_dir,
        write("in.jsonl", lines(documents)),
        "-o",
        output,
        *["--threshold", 0.1] * (change == "threshold"),
    )
    assert len(seen) == tagged_again
    assert [{"id": record["id"], "text": record["text"]} for record in parse(output.read_text())] == documents
    assert not list(tmp_path.glob("*.partial*"))


def test_two_processes_drop_double_and_reorder_nothing(tagger, tagger_dir, write, tmp_path):
    documents, output = many(2 * 1024 + 4), tmp_path / "out.jsonl"
    finished = documents[0] | {"entities": []}
    write(f"out.jsonl.{tagging._fingerprint(tagger)}.partial", lines([finished]))
    result = two_processes("-m", "hf_fewshot_ner", "tag", tagger_dir, write("in.jsonl", lines(documents)), "-o", output)
    first, *records = parse(output.read_text())
    assert first == finished and result.stderr.count("Wrote") == 1
    assert_same_entities(
        [record.pop("entities") for record in records], tagger([each["text"] for each in documents[1:]])
    )
    assert records == documents[1:]


def test_text_stays_text_in_html_and_on_terminals(cli, tagger_dir, write, tmp_path):
    folder = shutil.copytree(tagger_dir, tmp_path / "tagger")
    (folder / "config.json").write_text((folder / "config.json").read_text().replace("City", '\\"><i>City'))
    text = "They moved to Oslo last <script>alert(1)</script> &amp; [red]x[/red] \x1b[2J"
    path = write("a.jsonl", lines([{"id": "<img src=x>", "text": text}]))
    out = cli("tag", folder, path, "--html", tmp_path / "page.html", "--highlight").out
    assert '[Oslo]("><i>City)' in out and "\x1b" not in out and "\\x1b" in out

    tags, data = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), data.append
    parser.feed((tmp_path / "page.html").read_text())
    assert "mark" in tags and not {"script", "img", "i", "link"} & set(tags)
    assert text.replace("\x1b", "\\x1b") in "".join(data)
