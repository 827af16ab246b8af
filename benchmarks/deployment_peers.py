"""What a deployed tagger is compared with: the stock pipeline, and a spaCy model trained on the same labels."""

import functools
import random
from collections.abc import Sequence

import spacy
import torch
import transformers
from common import take_turns
from spacy.language import Language
from spacy.tokens import DocBin

from hf_fewshot_ner import Example
from hf_fewshot_ner.data.formats import docbin
from hf_fewshot_ner.models.forwarded import Forwarded

STOCK_ENCODER = "FacebookAI/roberta-base"
STOCK_START = f"""
import transformers
transformers.pipeline("token-classification", {STOCK_ENCODER!r}, device="cpu", aggregation_strategy="simple")(input())
"""

_BATCH_SIZES = (1, 4, 8, 32)
_TUNING_TEXTS = 32
_SPACY_EPOCHS = 60
_SPACY_EPOCHS_PER_CHECK = 10


def stock_pipeline(texts: Sequence[str]) -> functools.partial[object]:
    """Return it in float32 at its best batch size. It finds nothing, which costs it least."""
    stock: Forwarded = transformers.pipeline(
        "token-classification", STOCK_ENCODER, device="cpu", aggregation_strategy="simple"
    )
    stock.model.config.id2label = {0: "O", 1: "B-Any"}
    with torch.no_grad():
        stock.model.classifier.bias[0] = 100
    stock(texts[:2])
    trials = {str(size): functools.partial(stock, texts[:_TUNING_TEXTS], batch_size=size) for size in _BATCH_SIZES}
    seconds = take_turns(trials, 1)
    return functools.partial(stock, batch_size=int(min(seconds, key=seconds.__getitem__)))


def trained_spacy(labels: Sequence[Example], dev: Sequence[Example]) -> Language:
    """Train spaCy's default `ner`, which has no word vectors, and keep its best state on dev sentences."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    train, checked = (
        [
            spacy.training.Example(nlp.make_doc(doc.text), doc)
            for doc in DocBin().from_bytes(docbin.write(own)).get_docs(nlp.vocab)
        ]
        for own in (labels, dev)
    )
    optimizer = nlp.initialize(lambda: train)
    states = []
    for epoch in range(1, _SPACY_EPOCHS + 1):
        random.shuffle(train)
        for batch in spacy.util.minibatch(train, 8):
            nlp.update(batch, sgd=optimizer, drop=0.3)
        if epoch % _SPACY_EPOCHS_PER_CHECK == 0:
            states.append((nlp.evaluate(checked)["ents_f"], nlp.to_bytes()))
    return nlp.from_bytes(max(states)[1])
