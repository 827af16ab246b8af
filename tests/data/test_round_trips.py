import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_fewshot_ner import Example, read_examples
from hf_fewshot_ner.data.formats.registry import WRITERS
from hf_fewshot_ner.models.text_tags import SCHEMES, Span, spans_to_tags, tags_to_spans
from hf_fewshot_ner.models.text_words import split_sentences, split_words

TYPES = st.sampled_from(["City", "first name", "E-mail", "a/b", "药物", "a (b", "www.x]"])
TRAPS = st.sampled_from(
    [
        "NA",
        "null",
        "#",
        '"',
        "O",
        "B-City",
        "text",
        "label",
        "word",
        "-",
        "{",
        "[a](b)",
        "\r\n",
        "👩‍💻",
        "\\n",
        "<X>",
        "a|O",
    ]
)
TEXTS = st.lists(st.one_of(st.text(max_size=6), TRAPS), max_size=8).map(" ".join)


@st.composite
def word_spans(draw, length, gap=0):
    spans, start = [], 0
    while (start := start + draw(st.integers(0, 2))) < length:
        end = min(start + draw(st.integers(1, 3)), length)
        spans.append(Span(start, end, draw(TYPES)))
        start = end + gap
    return spans


@st.composite
def labelled(draw):
    text = draw(TEXTS) + " end"
    words = split_words(text)
    return Example.from_text(
        text, [(words[first][0], words[last - 1][1], name) for first, last, name in draw(word_spans(len(words)))]
    )


def through(writer, examples, folder, scheme="IOB2"):
    """The name says nothing, so the format must be recognised too."""
    written = WRITERS[writer].write(examples, scheme)
    (folder / "round_trip").write_bytes(written if isinstance(written, bytes) else "".join(written).encode())
    return read_examples(folder / "round_trip")


@pytest.mark.parametrize("scheme", SCHEMES)
@given(data=st.data())
def test_spans_survive_every_tag_scheme(scheme, data):
    spans = data.draw(word_spans(12, gap=scheme == "IO"))
    assert tags_to_spans(spans_to_tags(spans, 12, scheme)) == spans


def test_io_tags_refuse_to_merge_neighbours():
    with pytest.raises(ValueError, match="cannot keep apart"):
        spans_to_tags([Span(0, 1, "A"), Span(1, 2, "A")], 2, "IO")


@pytest.mark.parametrize("writer", sorted(WRITERS.keys() - {"conll"}))
@given(examples=st.lists(labelled(), min_size=1, max_size=3))
def test_writers_round_trip_exactly(writer, examples, tmp_path_factory):
    assert through(writer, examples, tmp_path_factory.getbasetemp()) == examples


@pytest.mark.parametrize("scheme", ["IOB2", "IOB1", "BIOES", "BILOU"])
@given(examples=st.lists(labelled(), min_size=1, max_size=3))
def test_conll_round_trips_words_and_spans(scheme, examples, tmp_path_factory):
    read = through("conll", examples, tmp_path_factory.getbasetemp(), scheme)
    assert [(each.word_strings, each.word_spans()) for each in read] == [
        (each.word_strings, each.word_spans()) for each in examples
    ]


@given(text=st.text())
def test_words_cover_every_letter_of_any_text_in_order(text):
    words = split_words(text)
    edges = [edge for word in words for edge in word]
    assert edges == sorted(edges) and all(start < end for start, end in words)
    kept = "".join(text[start:end] for start, end in words)
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
    assert [index for first, last in split_sentences(text, words) for index in range(first, last)] == list(
        range(len(words))
    )
