"""The same two records, as each tool saves them."""

import csv
import gzip
import io
import json

import datasets
import openpyxl
import pytest

from hf_fewshot_ner import read_examples

WORDS = [["Zoë", "Marsh", "flew", "to", "São", "Paulo", "."], ["NA", "null", "#", '"', "Oslo"]]
TAGS = [["B-Person", "I-Person", "O", "O", "B-City", "I-City", "O"], ["O", "O", "O", "O", "B-City"]]
TEXTS = [" ".join(words) for words in WORDS]
SPANS = [[(0, 9, "Person"), (18, 27, "City")], [(12, 16, "City")]]
RECORDS = list(zip(TEXTS, SPANS, strict=True))
TAGGED = list(zip(WORDS, TAGS, strict=True))
NAMES = ["O", "B-City", "I-City", "B-Person", "I-Person"]
WORD_ROWS = [(index, *pair) for index, each in enumerate(TAGGED) for pair in zip(*each, strict=True)]


def conll(line="{}\t{}", tags=TAGS, change=str):
    sentences = (zip(words, map(change, own), strict=True) for words, own in zip(WORDS, tags, strict=True))
    return "\n\n".join("\n".join(line.format(*pair) for pair in pairs) for pairs in sentences) + "\n"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows, separator=","):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    return file.getvalue()


def objects(text, spans, keys=("start", "end", "label")):
    return [dict(zip(keys, span, strict=True)) | {"text": text[span[0] : span[1]]} for span in spans]


def studio_spans(text, spans):
    return objects(text, [(start, end, [name]) for start, end, name in spans], ("start", "end", "labels"))


def studio_task(text, spans):
    results = [{"type": "labels", "to_name": "text", "value": value} for value in studio_spans(text, spans)]
    comment = {"type": "textarea", "value": {"start": 0, "end": 2, "text": ["check"]}}
    return {
        "data": {"text": text},
        "annotations": [{"completed_by": {"email": "a@example.org"}, "result": [*results, comment]}],
    }


FILES = {
    "iob2.conll": conll(),
    "spaces.txt": "-DOCSTART- -X- -X- O\n\n" + conll("{} NN I-NP {}"),
    "comments.conll": "# text = first\n" + conll(),
    "bioes.tsv": conll(tags=[["B-Person", "E-Person", "O", "O", "B-City", "E-City", "O"], ["O"] * 4 + ["S-City"]]),
    "bilou.tsv": conll(tags=[["B-Person", "L-Person", "O", "O", "B-City", "L-City", "O"], ["O"] * 4 + ["U-City"]]),
    "iob1.txt": conll(change=lambda tag: tag.replace("B-", "I-")),
    "io.txt": conll(change=lambda tag: tag.split("-")[-1]),
    "other.txt": conll(change=lambda tag: "OTHER" if tag == "O" else tag.split("-")[-1]),
    "zero.txt": conll(change=lambda tag: "0" if tag == "O" else tag[0].lower() + tag[1:]),
    "quoted.tsv": conll('"{}"\t"{}"').replace('"""', '""""'),
    "bom.conll": conll().replace("\n", "\r\n").encode("utf-8-sig"),
    "wide.txt": conll().encode("utf-16"),
    "western.txt": conll().encode("cp1252"),
    "packed.conll.gz": gzip.compress(conll().encode()),
    "inline.txt": '[Zoë Marsh](Person) flew to [São Paulo](City) .\n\nNA null # " [Oslo](City)\n',
    "doccano.jsonl": lines({"id": 1, "text": text, "label": spans, "Comments": []} for text, spans in RECORDS),
    "relations.jsonl": lines(
        {"text": text, "entities": objects(text, spans, ("start_offset", "end_offset", "label"))}
        for text, spans in RECORDS
    ),
    "prodigy.jsonl": lines(
        [
            *({"text": text, "spans": objects(text, spans), "answer": "accept"} for text, spans in RECORDS),
            {"text": "no", "answer": "reject"},
        ]
    ),
    "studio.json": json.dumps(
        [*(studio_task(*record) for record in RECORDS), {"data": {"text": "later"}, "annotations": []}]
    ),
    "studio-min.json": json.dumps([{"text": text, "my_labels": studio_spans(text, spans)} for text, spans in RECORDS]),
    "studio.csv": table(
        [("id", "label", "text"), *((1, json.dumps(studio_spans(*record)), record[0]) for record in RECORDS)]
    ),
    "spacy.json": json.dumps([[text, {"entities": spans}] for text, spans in RECORDS], indent=2),
    "wrapped.json": json.dumps(
        {"classes": ["City"], "annotations": [[text, {"entities": spans}] for text, spans in RECORDS]}
    ),
    "spacy-v2.json": json.dumps(
        [
            {
                "paragraphs": [
                    {
                        "sentences": [
                            {"tokens": [{"orth": word, "ner": tag} for word, tag in zip(*each, strict=True)]}
                            for each in TAGGED
                        ]
                    }
                ]
            }
        ]
    ),
    "gliner.json": json.dumps(
        [
            {"tokenized_text": WORDS[0], "ner": [[0, 1, "Person"], [4, 5, "City"]]},
            {"tokenized_text": WORDS[1], "ner": [[4, 4, "City"]]},
        ]
    ),
    "tokens.jsonl": lines({"tokens": words, "ner_tags": tags} for words, tags in TAGGED),
    "episodes.jsonl": lines(
        [{"support": {"word": WORDS[:1], "label": TAGS[:1]}, "query": {"word": WORDS[1:], "label": TAGS[1:]}}]
    ),
    "words.csv": table([("Sentence #", "Word", "Tag"), *WORD_ROWS]),
    "titled.csv": table([("My labels",), (), ("SENTENCE_ID", "TOKEN", "LABEL"), *WORD_ROWS], ";"),
    "mentions.csv": table(
        [("text", "start", "end", "label"), *((text, *span) for text, spans in RECORDS for span in spans)]
    ),
}


def read(*sources, **options):
    return [(example.text, list(example.entities)) for example in read_examples(*sources, **options)]


@pytest.mark.parametrize("name", FILES)
def test_text_formats(name, write):
    assert read(write(name, FILES[name])) == RECORDS


def test_brat_leaves_out_event_triggers(write, tmp_path):
    for index, (text, spans) in enumerate(RECORDS):
        write(f"{index}.txt", text)
        rows = [
            f"T{number}\t{name} {start} {end}\t{text[start:end]}" for number, (start, end, name) in enumerate(spans)
        ]
        write(f"{index}.ann", "\n".join(rows + ["T9\tTravel 10 14\tflew", "E1\tTravel:T9 Who:T0"] * (index == 0)))
    write("annotation.conf", "[entities]")
    assert read(tmp_path) == RECORDS


def test_a_folder_of_files_leaves_out_its_readme(write, tmp_path):
    write("README.md", "See [the guide](Guide) first.")
    write("a.jsonl", FILES["doccano.jsonl"].splitlines()[0])
    write("more/b.conll", conll().split("\n\n")[1])
    assert read(tmp_path) == RECORDS


def test_datasets_parquet_and_saved_folders(tmp_path):
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")), ner_tags=datasets.List(datasets.ClassLabel(names=NAMES))
    )
    dataset = datasets.Dataset.from_dict({"tokens": WORDS, "ner_tags": TAGS}, features)
    dataset.to_parquet(tmp_path / "data.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    assert read(dataset) == read(tmp_path / "data.parquet") == read(tmp_path / "saved") == RECORDS


def test_xlsx(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("Labels",), ("Sentence", "Word", "Tag"), *WORD_ROWS]:
        workbook.active.append(row)
    workbook.save(tmp_path / "labels.xlsx")
    assert read(tmp_path / "labels.xlsx") == RECORDS


def test_options_override_columns_names_and_the_outside_tag(write):
    assert (
        read(write("a.csv", table([("sentence", "Wort", "Art"), *WORD_ROWS])), text_column="Wort", label_column="Art")
        == RECORDS
    )
    assert read(write("b.txt", conll(change=NAMES.index)), label_names=NAMES) == RECORDS
    assert read(write("c.txt", conll(change=lambda tag: tag.replace("O", "nil"))), outside_tag="nil") == RECORDS
    assert read(write("d.dat", conll()), format="conll", drop_types=["Person"], rename_types={"City": "Ort"})[0][1] == [
        (18, 27, "Ort")
    ]
    assert read(write("e.txt", conll()), keep_types=["Person"])[1][1] == []


@pytest.mark.parametrize("name", ["first name", "E-mail", "a/b", "药物", "B-cell type"])
@pytest.mark.parametrize("line", ["{}\t{}", "{} {}"])
def test_type_names_stay_whole(name, line, write):
    assert read(write("a.txt", conll(line).replace("Person", name)))[0][1][0] == (0, 9, name)


def test_a_guessed_encoding_is_announced_with_affected_words(write, caplog):
    path = write("a.txt", "我们\tO\n明天\tO\n北京\tB-City\n开会\tO\n".encode("gbk"))
    read(path)
    assert "is a guess" in caplog.text
    assert read(path, encoding="gbk") == [("我们 明天 北京 开会", [(6, 8, "City")])]
    read(write("b.txt", FILES["western.txt"]))
    assert "Windows-125" in caplog.text and "Zoë" in caplog.text


def test_a_table_that_marks_no_sentences_says_so(write, caplog):
    assert len(read(write("a.csv", table([("word", "tag"), *(row[1:] for row in WORD_ROWS)])))) == 1
    assert "read as one record" in caplog.text


def test_annotators_reach_no_output(write, cli):
    result = cli("convert", write("a.json", FILES["studio.json"]))
    assert "example.org" not in result.out + result.err
    assert "2 records" in result.err and "City 2" in result.err and "not yet labelled: 1" in result.err
