"""Where a document's layout ends an entity."""

import numpy as np
import pytest
from helpers import spans

from hf_fewshot_ner import Example, NerPipeline
from hf_fewshot_ner.models.crf_decoding import TransitionArrays
from hf_fewshot_ner.models.pipeline_decoding import Decoder, Emitted
from hf_fewshot_ner.models.text_documents import Document
from hf_fewshot_ner.models.text_layout import crossed_borders
from hf_fewshot_ner.models.text_sentences import labelled_sentences


def longest_spans(text, crossed=None):
    """Decode emissions that would make one entity of every run of words that are not in lower case."""
    document = Document.read(text, crossed or {})
    is_lower = [text[start:end].islower() or text[start:end] in ".," for start, end in document.words]
    emissions = np.array([[[9.0, 0, 0] if lower else [0.0, 4, 5]] for lower in is_lower])
    between = np.zeros((3, 3))
    between[0, 2] = -1e30
    decoder = Decoder(
        TransitionArrays(np.array([0, 0, -1e30]), between, np.zeros(3)), ["X"], crossed_borders=crossed or {}
    )
    return [entity["word"] for entity in decoder([Emitted(document, emissions)])[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Harbor Tools\n\nGreenfield Farms", ["Harbor Tools", "Greenfield Farms"]),
        ("Harbor Tools\r\n\r\nGreenfield Farms", ["Harbor Tools", "Greenfield Farms"]),
        ("Harbor Tools\tGreenfield Farms", ["Harbor Tools", "Greenfield Farms"]),
        ("| Harbor Tools | Oslo |\n| Acme | Rome |", ["Harbor Tools", "Oslo", "Acme", "Rome"]),
        ("$80\n$16\n$96", ["$80", "$16", "$96"]),
        ("Date: 12 May 2025\nDue Date: 11 June", ["Date", "12 May 2025", "Due Date", "11 June"]),
        ("- Ada Lovelace\n- Alan Turing", ["Ada Lovelace", "Alan Turing"]),
        ("1. Ada Lovelace\n2. Alan Turing", ["Ada Lovelace", "Alan Turing"]),
        ("# Ada Lovelace\nAlan Turing was there.", ["Ada Lovelace", "Alan Turing"]),
        ("🎉 Geoffrey Hinton", ["Geoffrey Hinton"]),
        ("• Geoffrey Hinton 👩‍💻", ["Geoffrey Hinton"]),
        (f"{'Q' * 80} Geoffrey Hinton", ["Q" * 80, "Geoffrey Hinton"]),
        ("the prize was given last year to Geoffrey\nHinton, who was not there.", ["Geoffrey\nHinton"]),
        ("it went to New\r\nYork and was lost there.", ["New\r\nYork"]),
    ],
)
def test_borders_end_entities_and_wrapped_prose_does_not(text, expected):
    assert longest_spans(text) == expected


def test_labels_overrule_a_border_for_their_type_alone():
    text = "Ship to:\n12 Main Street\nOslo\n\nAcme"
    crossed = crossed_borders([Example.from_text(text, [(9, 28, "X"), (30, 34, "Party")])])
    assert crossed == {"X": ["line"]}
    assert longest_spans("5 High Road\nLisbon\n\nAcme", crossed) == ["5 High Road\nLisbon", "Acme"]
    assert longest_spans("5 High Road\nLisbon", {"Party": ["line"]}) == ["5 High Road", "Lisbon"]


def test_training_reads_a_list_as_tagging_does():
    text = "- Ada Lovelace\n- Alan Turing"
    sentences = labelled_sentences([Example.from_text(text, [(2, 14, "Person")])])
    assert [sentence.text for sentence in sentences] == ["Ada Lovelace", "Alan Turing"]
    assert {sentence.encoder_words for sentence in sentences} <= set(Document.read(text, {}).sentences)


def test_a_fields_name_is_the_context_of_a_short_value_alone():
    sentence = "It was paid in full by the end of the month"
    read = ["".join(words).strip() for words in Document.read(f"Date: 12 May\nNotes: {sentence}", {}).sentences]
    assert read == ["Date : 12 May", "Notes", ":", sentence]


def test_a_saved_tagger_keeps_its_borders_and_an_older_one_has_none(tagger, tagger_dir):
    text = "They moved from New\tYork to Oslo last spring."
    assert "New\tYork" not in dict(spans(NerPipeline.from_pretrained(tagger_dir)(text)))
    assert ("New\tYork", "City") in spans(tagger.derive(tagger.model.derive(crossed_borders=None))(text))
