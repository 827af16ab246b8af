"""The formats of the field's other tools, and the files that must not be taken for them."""

import json

import pytest

from hf_fewshot_ner import InputError, read_examples

TEXTS = ["Ada Byron flew to Rome .", "Nothing happened ."]
MENTIONS = [[("Ada Byron", "PER"), ("Rome", "LOC")], []]
WORDS = [text.split() for text in TEXTS]
TAGS = [["B-PER", "I-PER", "O", "O", "B-LOC", "O"], ["O", "O", "O"]]


def columns(line, start=1, tags=TAGS):
    blocks = [
        "".join(
            line.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in enumerate(zip(*each, strict=True), start)
        )
        for each in zip(WORDS, tags, strict=True)
    ]
    return "\n".join(blocks)


def records(first, second=None, key="entities"):
    pairs = zip(TEXTS, [first, type(first)() if second is None else second], strict=True)
    return "".join(json.dumps({"text": text, key: labels}) + "\n" for text, labels in pairs)


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_RL=webanno.custom.Link|kind|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity


#Text=Ada Byron flew to Rome .
1-1\t0-3\tAda\tNNP\t*[1]\tPER[1]\t_\t_
1-2\t4-9\tByron\tNNP\t*[1]|*[2]\tPER[1]|SURNAME[2]\t_\t_
1-3\t10-14\tflew\tVB\t_\t_\t_\t_
1-4\t15-17\tto\tTO\t_\t_\t_\t_
1-5\t18-22\tRome\tNNP\tQ220\tLOC\tvisits\t1-1[1_0]
1-6\t23-24\t.\t.\t_\t_\t_\t_

#Text=Nothing happened .
2-1\t25-32\tNothing\tNN\t_\t_\t_\t_
2-2\t33-41\thappened\tVB\t_\t_\t_\t_
2-3\t42-43\t.\t.\t_\t_\t_\t_
"""
BIOC = """<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>1</id><passage><offset>100</offset><text>Ada Byron flew to Rome .</text>
<annotation><infon key="type">PER</infon><location offset="100" length="9"/><text>Ada Byron</text></annotation>
<annotation><infon key="type">LOC</infon><location offset="118" length="4"/><text>Rome</text></annotation></passage>
<passage><offset>125</offset><sentence><offset>125</offset><text>Nothing happened .</text></sentence></passage>
</document></collection>"""
RASA = """version: "3.1"
nlu:
- synonym: Rome
  examples: |
    - Roma
- intent: travel
  examples: |
    - [Ada Byron]{"entity": "PER", "role": "who"} flew to [Rome](LOC:roma) .
- intent: chat
  examples:
  - text: |
      Nothing happened .
"""
FILES = {
    "webanno.tsv": WEBANNO,
    "bioc.xml": BIOC,
    "nlu.yml": RASA,
    "nlu.md": "## intent:travel\n- [Ada Byron](PER) flew to [Rome](LOC) .\n- Nothing happened .\n## synonym:x\n- y\n",
    "misc.conllu": "# sent_id = 1\n" + columns("{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tSpaceAfter=Yes|name={tag}"),
    "onto.conll": "#begin document (a); part 000\n"
    + columns("a 0 {n} {word} NN * - - - - {tag} -", 0, [["(PER*", "*)", "*", "*", "(LOC)", "*"], ["*"] * 3]),
    "pubtator.txt": f"1|t|{TEXTS[0]}\n1|a|\n1\t0\t9\tAda Byron\tPER\tX\n1\t18\t22\tRome\tLOC\n"
    f"1\tCID\tX\tY\n\n2|t|{TEXTS[1]}\n",
    "pipes.iob": "Ada|NNP|B-PER Byron|NNP|I-PER flew|V|O to|T|O Rome|N|B-LOC .|.|O\nNothing|N|O happened|V|O .|.|O\n",
    "slashes.txt": "Ada/PER Byron/PER flew/O to/O Rome/LOC ./O\nNothing/O happened/O ./O\n",
    "tags.txt": "<PER>Ada Byron</PER> flew to <LOC>Rome</LOC> .\nNothing <b>happened</b> .\n",
    "muc.sgml": '<DOC>\n<s><ENAMEX TYPE="PER">Ada Byron</ENAMEX> flew to <ENAMEX TYPE="LOC">Rome</ENAMEX> .</s>\n'
    "Nothing happened .\n</DOC>\n",
    "opennlp.txt": "<START:PER> Ada Byron <END> flew to <START:LOC> Rome <END> .\nNothing happened .\n",
    "nested.txt": "[Ada [Byron](SURNAME)](PER) flew to [Rome](LOC) .\nNothing happened .\n",
    "two_levels.tsv": columns("{n}\t{word}\t{tag}\tO").replace("I-PER\tO", "I-PER\tB-LOC"),
    "chunks.conll": columns("{word} XY I-NC {tag}").replace("flew XY I-NC", "flew XY I-VC"),
    "hipe.tsv": "TOKEN\tNE-COARSE-LIT\tMISC\n# document_id = 1\n" + columns("{word}\t{tag}\t_"),
    "dataturks.json": records(
        [
            {"label": ["PER"], "points": [{"start": 0, "end": 8, "text": "Ada Byron"}]},
            {"label": ["LOC"], "points": [{"start": 18, "end": 21, "text": "Rome"}]},
        ],
        key="annotation",
    ).replace('{"text": "', '{"content": "'),
    "pairs.jsonl": records([{"span": [0, 9], "type": "PER"}, {"span": [18, 22], "type": "LOC"}]),
    "inclusive.jsonl": records(
        [
            {"start": 0, "end": 8, "type": "PER", "text": "Ada Byron"},
            {"start": 18, "end": 21, "type": "LOC", "text": "Rome"},
        ]
    ),
    "strings.jsonl": records([{"text": "Ada Byron", "label": "PER"}, {"entity": "rome", "type": "LOC"}]),
    "string_pairs.jsonl": records([["Ada Byron", "PER"], ["LOC", "Rome"]]),
    "by_type.jsonl": records({"PER": ["Ada Byron"], "LOC": "Rome", "ORG": []}),
    "by_string.jsonl": records({"Ada Byron": "PER", "Rome": "LOC"}),
    "type_fields.json": json.dumps(
        [{"text": TEXTS[0], "PER": ["Ada Byron"], "LOC": ["Rome"]}, {"text": TEXTS[1], "PER": []}]
    ),
    "cells.csv": f"text,entities\n{TEXTS[0]},PER: Ada Byron | LOC: Rome\n{TEXTS[1]},\n",
    "string_rows.csv": f"text,entity,label\n{TEXTS[0]},Ada Byron,PER\n{TEXTS[0]},Rome,LOC\n{TEXTS[1]},,\n",
    "other_key.jsonl": "".join(json.dumps({"tokens": w, "gold": t}) + "\n" for w, t in zip(WORDS, TAGS, strict=True)),
    "gliner.json": json.dumps(
        [{"tokenized_text": WORDS[0], "ner": [[0, 1, "PER"], [4, 4, "LOC"]]}, {"tokenized_text": WORDS[1], "ner": [[]]}]
    ),
    "snips.json": json.dumps(
        {
            "Fly": [
                {
                    "data": [
                        {"text": "Ada Byron", "entity": "PER"},
                        {"text": " flew to "},
                        {"text": "Rome", "entity": "LOC"},
                        {"text": " ."},
                    ]
                }
            ],
            "Chat": [{"data": [{"text": TEXTS[1]}]}],
        }
    ),
}


def mentions(examples):
    return [[(each.text[start:end], name) for start, end, name in each.entities] for each in examples]


def assert_right(*sources, **options):
    examples = read_examples(*sources, **options)
    assert [example.text for example in examples] == TEXTS and mentions(examples) == MENTIONS


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_is_read_with_no_flag(name, line_end, write):
    assert_right(write(name, FILES[name].replace("\n", line_end)))


@pytest.mark.parametrize("names", [("seq.in", "seq.out"), ("train.words.txt", "train.tags.txt")])
def test_parallel_files_are_read_from_either_or_both_or_their_folder(names, write, tmp_path):
    words, tags = write(names[0], "\n".join(TEXTS)), write(names[1], "\n".join(map(" ".join, TAGS)))
    for sources in ([words], [tags], [words, tags], [tmp_path]):
        assert_right(*sources)
    words.write_text(TEXTS[0] + "\nToo short")
    with pytest.raises(InputError, match="line 2: it has 3 tags for the 2 words"):
        read_examples(tmp_path)


def test_comprehend_reads_the_documents_beside_it(write, tmp_path):
    write("docs.txt", "\n".join(TEXTS))
    write(
        "labels.csv", "File, Line, Begin Offset, End Offset, Type\ndocs.txt, 0, 0, 9, PER\ndocs.txt, 0, 18, 22, LOC\n"
    )
    assert_right(tmp_path)


def test_docbin_gives_entities_or_else_a_span_group(tmp_path):
    import spacy

    for has_entities in (True, False):
        docs = list(spacy.blank("xx").pipe(TEXTS))
        found = [docs[0].char_span(0, 9, "PER"), docs[0].char_span(18, 22, "LOC")]
        docs[0].set_ents(found if has_entities else [])
        docs[0].spans["sc"] = found[:1] if has_entities else found
        spacy.tokens.DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
        assert_right(tmp_path / "a.spacy")


def test_webanno_counts_utf16_and_has_escapes_and_parts_of_words(write):
    header = "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Mention|kind\n\n\n#Text=🎉 in Oslo-based\n"
    rows = "1-1\t5-7\t🎉\t_\n1-2\t8-10\tin\t_\n1-3\t11-21\tOslo-based\t_\n1-3.1\t11-15\tOslo\tbig\\_city\n"
    assert mentions(read_examples(write("a.tsv", header + rows))) == [[("Oslo", "big_city")]]


def test_conll_u_joins_a_contraction_and_keeps_the_text(write):
    rows = [("1-2", "zum", "_"), ("1", "zu", "_"), ("2", "dem", "_"), ("3", "Rhein", "NE=B-LOC"), ("4", "!", "_")]
    content = "# text = zum Rhein!\n" + "".join(f"{n}\t{word}" + "\t_" * 7 + f"\t{misc}\n" for n, word, misc in rows)
    (example,) = read_examples(write("a.conllu", content))
    assert (example.text, example.entities) == ("zum Rhein!", ((4, 9, "LOC"),))


def test_label_studios_conll_keeps_a_space_in_a_label(write):
    path = write("a.conll", "-DOCSTART- -X- O\nAda -X- _ B-First name\nflew -X- _ O\nhome -X- _ O\n")
    assert mentions(read_examples(path)) == [[("Ada", "First name")]]


def test_strings_match_whole_words_everywhere_and_the_rest_are_reported(caplog):
    record = {"text": "Rome, Romeo and Rome", "entities": {"LOC": ["Rome", "Oslo", "Rom"]}}
    assert read_examples([record])[0].entities == ((0, 4, "LOC"), (16, 20, "LOC"))
    assert "'Oslo'" in caplog.text and "'Rom'" in caplog.text


def test_utf16_offsets_are_decided_for_the_whole_file():
    clear = {"text": "🎉 Ada flew", "label": [[3, 6, "PER"]]}
    either_way = {"text": "🙂🙂🙂🙂 Ada met Bob", "label": [[9, 12, "PER"]]}
    assert mentions(read_examples([clear, either_way])) == [[("Ada", "PER")]] * 2
    assert mentions(read_examples([either_way])) == [[("met", "PER")]]


def test_word_spans_that_end_past_the_words_show_exclusive_ends():
    rows = [{"tokens": ["to", "Rome"], "spans": [[1, 2, "LOC"]]}, {"tokens": WORDS[0], "spans": [[0, 2, "PER"]]}]
    assert mentions(read_examples(rows)) == [[("Rome", "LOC")], [("Ada Byron", "PER")]]
    assert mentions(read_examples(rows[1:], span_end="exclusive")) == [[("Ada Byron", "PER")]]


@pytest.mark.parametrize("ending", ["e-mail.", "B-cells.", "group O"])
def test_markup_is_not_taken_for_conll(ending, write):
    (first, second) = read_examples(write("a.txt", f"[Ada](PER) has an {ending}\nBob too has an {ending}\n"))
    assert (first.text, second.text) == (f"Ada has an {ending}", f"Bob too has an {ending}")


def test_backslashes_in_markup_are_text_unless_the_file_says_otherwise(write):
    assert read_examples(write("a.txt", r"[Ada](PER) opened C:\new"))[0].text == r"Ada opened C:\new"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "sentence,tag\n1,B-PER\n1,O\n1,O\n2,O\n", "nothing but numbers"),
        ("a.conll", columns("doc1 {word} {tag}"), "repeat one word"),
        ("a.conll", "".join(f"w{n}\tB-T{n}\nand\tO\n\n" for n in range(120)), "120 types for 120 mentions"),
        ("a.tsv", "".join(f"{w}\t{w}\nand\tO\n" for w in "cat dog owl elk eel bee".split()), "its own words"),  # noqa: SIM905
        ("a.conllu", columns("{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t_"), "MISC column holds no entity tags"),
        ("a.txt", "<PER>Ada</PER> flew\nto <LOC>Rome now", "line 2.*not closed"),
        ("a.txt", "Fine [Ada](PER).\n[Bank of [Rome](LOC)](ORG is", r"line 2.*\[Rome\]\(LOC\)\]\(ORG is"),
        ("a.xml", "<config>\n<name>x</name>\n</config>", "no labels"),
        ("a.tsv", WEBANNO.replace("lexmorph", "custom"), "POS.PosValue.*NamedEntity.value.*--label-column"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_cannot_be_right_is_refused_with_its_cause(name, content, message, write):
    with pytest.raises(InputError, match=message):
        read_examples(write(name, content))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Błażej często śpiewa w Gdańsku późną nocą", "cp1250"),
        ("Врач дал пациенту аспирин в Москве", "cp1251"),
        ("我们 明天 在 北京 开会 然后 回家", "gbk"),
        ("Zoë flew to São Paulo für einen Café", "cp1252"),
        ("Plain words in a wide encoding", "utf-16-le"),
    ],
)
def test_legacy_encodings_are_told_apart(text, encoding, write, caplog):
    first, *others = text.split()
    content = f"{first}\tB-PER\n" + "".join(f"{word}\tO\n" for word in others)
    assert read_examples(write("a.conll", content.encode(encoding)))[0].text == text
    assert "--encoding" in caplog.text


def test_warnings_of_no_entities_of_stray_punctuation_and_of_each_place_once(write, caplog):
    read_examples(write("a.conll", "Ada\tO\nflew\tO\n"))
    assert "holds no entity" in caplog.text
    read_examples([{"text": "a b c d", "label": [[0, 2, "Drug"], [2, 4, "Drug."], [4, 6, "Drug"]]}])
    assert "'Drug', 'Drug.' differ" in caplog.text and "white space: 3 (row 1)" in caplog.text
