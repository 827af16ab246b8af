import copy
import dataclasses
import itertools

import datasets
import pytest
import torch
import transformers
from helpers import TEXTS, assert_same_entities, spans
from hypothesis import given
from hypothesis import strategies as st

from hf_fewshot_ner import Example, NerPipeline
from hf_fewshot_ner.models.encoder_subwords import SubwordBatcher
from hf_fewshot_ner.models.text_words import split_words

ODD_TEXTS = [
    "",
    " \n",
    "\u200b\x00",
    "👩‍👩‍👧 Aspirin e\u0301",
    "5.975,74 Oslo-based",
    "東京でinsulinを",
    "a\ud800 Oslo",
    "x" * 9000,
]


def test_it_tags_its_types_in_a_new_sentence(tagger):
    assert spans(tagger(TEXTS[1])) == [("Oslo", "City"), ("insulin", "Drug"), ("asthma", "Disease")]
    assert ("New York", "City") in spans(tagger(TEXTS[2]))


def test_adapting_leaves_theta_and_other_taggers_as_they_were(base, tagger, examples):
    weights, before = copy.deepcopy(base.model.state_dict()), tagger(TEXTS)
    other = base.adapt(examples[:2])
    assert all(torch.equal(value, weights[name]) for name, value in base.model.state_dict().items())
    assert all(weight.grad is None for weight in base.model.parameters())
    assert (base.entity_types, other.entity_types, tagger(TEXTS)) == ([], ["Disease", "Drug"], before)
    assert other.model.encoder is tagger.model.encoder
    assert other.adapt(examples)(TEXTS) == before  # it starts from θ, not from the last context


def test_order_of_types_and_examples_does_not_matter(base, examples):
    def adapted(names, ordered):
        renamed = [
            Example.from_text(each.text, [(*span[:2], names[span.type]) for span in each.entities]) for each in ordered
        ]
        back = {new: old for old, new in names.items()}
        results = base.adapt(renamed)(TEXTS)
        return [[entity | {"entity_group": back[entity["entity_group"]]} for entity in found] for found in results]

    forwards = adapted({"Drug": "T1", "Disease": "T2", "City": "T3"}, examples)
    assert_same_entities(adapted({"Drug": "T3", "Disease": "T1", "City": "T2"}, examples[::-1]), forwards, 5e-3)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_adapting_works_with_gradients_off(base, tagger, examples, mode):
    with mode():
        assert_same_entities(base.adapt(examples)(TEXTS), tagger(TEXTS))


def test_every_kind_of_input_gives_the_same_entities(tagger):
    expected = [tagger(text) for text in TEXTS]
    for inputs in (TEXTS, iter(TEXTS), datasets.Dataset.from_dict({"text": TEXTS})["text"]):
        assert_same_entities(list(tagger(inputs)), expected)
    assert spans(tagger(TEXTS[1].split(), is_split_into_words=True))[:2] == spans(expected[1])[:2]
    assert tagger([]) == []
    assert spans(next(tagger(itertools.cycle(TEXTS), batch_size=2))) == spans(expected[0])
    with pytest.raises(TypeError, match="Input 1 is NoneType"):
        tagger(["a", None])


@pytest.mark.parametrize("name", ["tagger", "gru_tagger"])
def test_odd_texts_keep_their_offsets(name, request):
    tagger = request.getfixturevalue(name)
    results = tagger(ODD_TEXTS)
    assert results[:3] == [[], [], []]
    for text, entities in zip(ODD_TEXTS, results, strict=True):
        assert all(entity["word"] == text[entity["start"] : entity["end"]] for entity in entities)
    assert len(tagger.tag_words(ODD_TEXTS)) == len(ODD_TEXTS)


@given(words=st.lists(st.one_of(st.text(max_size=5), st.sampled_from(["Oslo", "insulin"])), min_size=1, max_size=60))
def test_n_words_give_n_tags_and_offsets_match(tagger, words):
    assert len(tagger.tag_words(words)) == len(words)
    text = " ".join(words)
    assert all(entity["word"] == text[entity["start"] : entity["end"]] != "" for entity in tagger(text))


def test_invisible_words_do_not_shift_tags(tagger):
    tags = tagger.tag_words(["", "She", "\u200b", "takes", "insulin", "", "because"])
    assert tags == ["O", "O", "O", "O", "B-Drug", "O", "O"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Berlin-based", "Berlin - based"),
        ("東京へ", "東 京 へ"),
        ("می\u200cروم 👩‍💻!", "می\u200cروم 👩‍💻 !"),
        ("e\u0301t\u200b", "e\u0301t"),
    ],
)
def test_word_splitter(text, words):
    assert [text[start:end] for start, end in split_words(text)] == words.split(" ")


@pytest.mark.parametrize("joint", [" ", ". "])
def test_entities_at_window_edges_are_not_lost_split_or_doubled(tagger, joint):
    text = joint.join("They moved " + "to the " * (index % 4) + "to New York" for index in range(400))
    assert spans(tagger(text)) == [("New York", "City")] * 400


def test_a_long_document_is_learned_from_whole(base):
    text = "Nobody came to the meeting within an hour " * 200 + "Oslo last spring"
    tagger = base.adapt([Example.from_text(text, [(text.index("Oslo"), text.index("Oslo") + 4, "City")])])
    assert spans(tagger(text)) == [("Oslo", "City")]


def test_a_sentence_labelled_for_other_types_does_not_teach_absence(base, examples):
    old = [Example.from_text(f"They moved to Oslo {word}") for word in ("last", "because", "with", "for", "in", "to")]

    def city_score(extra):
        found = base.adapt(examples + extra)("They moved to Oslo last spring.")
        return sum(entity["score"] for entity in found if entity["word"] == "Oslo")

    assert city_score([dataclasses.replace(each, labelled_types=frozenset(["Drug"])) for each in old]) > 0.6
    assert city_score(old) < 0.3


def test_threshold_works_in_every_interface(tagger, tagger_dir):
    everything = tagger(TEXTS[1])
    least = min(entity["score"] for entity in everything) + 1e-3
    kept = [entity for entity in everything if entity["score"] >= least]
    assert 0 < len(kept) < len(everything)
    assert tagger(TEXTS[1], threshold=least) == kept
    assert spans(NerPipeline.from_pretrained(tagger_dir, threshold=least)(TEXTS[1])) == spans(kept)
    assert set(tagger.tag_words(TEXTS[1].split(), threshold=1.0)) == {"O"}
    with pytest.raises(ValueError, match="from 0 to 1"):
        tagger(TEXTS[1], threshold=90)


@pytest.mark.parametrize("task", ["token-classification", "ner"])
def test_transformers_pipeline_gives_the_crfs_entities_or_an_error(task, tagger, tagger_dir):
    for options in ({"trust_remote_code": True}, {"pipeline_class": NerPipeline}):
        assert_same_entities(transformers.pipeline(task, str(tagger_dir), **options)(TEXTS), tagger(TEXTS))
    with pytest.raises(ValueError, match="NerPipeline"):
        transformers.pipeline(task, model=tagger.model, tokenizer=tagger.tokenizer)(TEXTS[0])


def test_the_model_alone_gives_emissions_and_a_loss(tagger):
    batcher = SubwordBatcher(tagger.tokenizer)
    inputs = tagger.word_encoder.collate(batcher.windows([(" She", " takes", " insulin")]))
    right, wrong = (tagger.model(**inputs, labels=torch.tensor([[0, 0, tag]])) for tag in (5, 1))
    assert tagger.model.config.id2label[5] == "B-Drug"
    assert right.logits.shape == (1, 3, 7) and right.loss < wrong.loss


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_is_close_and_leaves_the_weights(tagger, precision):
    half = NerPipeline(tagger.model, tagger.tokenizer, precision=precision, device="cpu")
    assert_same_entities(half(TEXTS), tagger(TEXTS), 0.02)
    assert half(TEXTS) != tagger(TEXTS)
    assert {weight.dtype for weight in tagger.model.parameters()} == {torch.float32}


def test_unknown_script_warns_once_and_names_the_route(tagger, caplog):
    fresh = NerPipeline(tagger.model, tagger.tokenizer, device="cpu")
    fresh(TEXTS)
    assert not caplog.messages
    for _ in range(2):
        fresh("Врач дал пациенту аспирин от головной боли вчера вечером в Москве")
    assert len(caplog.messages) == 1 and "--model" in caplog.text


def test_misuse_is_explained(base):
    with pytest.raises(ValueError, match="not adapted"):
        base("text")
    with pytest.raises(ValueError, match="no entity"):
        base.adapt([Example.from_text("Nothing here.")])
    with pytest.raises(TypeError, match="read_examples"):
        base.adapt("labels.txt")
