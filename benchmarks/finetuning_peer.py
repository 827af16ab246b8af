"""Ordinary fine-tuning of `AutoModelForTokenClassification`: the peer of `adapt`."""

import copy
import random
import time
from collections.abc import Iterator, Sequence

import torch
from common import Cell
from few_label_tasks import score
from transformers import AutoModelForTokenClassification, AutoTokenizer, DataCollatorForTokenClassification, set_seed

from hf_fewshot_ner import Entity, Example
from hf_fewshot_ner.models.text_example import entity_types
from hf_fewshot_ner.models.text_tags import tag_names

LEARNING_RATES = (3e-5, 1e-4, 3e-4)
_HEAD_RATE_FACTOR = 10
_STEPS, _WARMUP_STEPS, _STEPS_BETWEEN_CHECKS = 200, 10, 40
_DEV_SENTENCES = 100


class FineTunedTagger:
    def __init__(self, encoder: str, labelled: Sequence[Example]) -> None:
        set_seed(0)
        self.labelled, self.tags = labelled, tag_names(entity_types(labelled))
        self.tokenizer = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
        self.model = AutoModelForTokenClassification.from_pretrained(encoder, num_labels=len(self.tags))
        self.collate = DataCollatorForTokenClassification(self.tokenizer)

    def train(self, learning_rate: float, dev: Sequence[Example]) -> Cell:
        """Keep the weights that do best on dev. Only the training steps up to them are timed."""
        dev = random.Random(0).sample(list(dev), min(len(dev), _DEV_SENTENCES))
        groups = [
            {"params": self.model.base_model.parameters(), "lr": learning_rate},
            {"params": self.model.classifier.parameters(), "lr": learning_rate * _HEAD_RATE_FACTOR},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / _WARMUP_STEPS, 1))
        best: Cell = {"dev_f1": -1.0}
        seconds = 0.0
        for step, batch in zip(range(1, _STEPS + 1), self._batches(), strict=False):
            start = time.process_time()
            self.model.train()(**batch).loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            seconds += time.process_time() - start
            if step % _STEPS_BETWEEN_CHECKS == 0 and (dev_f1 := score(self.tag(dev), dev)["f1"]) > best["dev_f1"]:
                best = {"dev_f1": dev_f1, "steps": step, "seconds": seconds, "learning_rate": learning_rate}
                weights = copy.deepcopy(self.model.state_dict())
        self.model.load_state_dict(weights)
        return best

    def _encode(self, example: Example) -> tuple[list[int], list[int]]:
        """Return token ids, and the position of each word's first token."""
        encoded = self.tokenizer(example.word_strings, is_split_into_words=True)
        return encoded["input_ids"], [encoded.word_to_tokens(word).start for word in range(len(example.words))]

    def _batches(self) -> Iterator[dict[str, torch.Tensor]]:
        rows = []
        for example in self.labelled:
            ids, firsts = self._encode(example)
            labels = dict(zip(firsts, map(self.tags.index, example.tags()), strict=True))
            rows.append({"input_ids": ids, "labels": [labels.get(position, -100) for position in range(len(ids))]})
        size = 4 if len(rows) < 50 else 8
        while True:
            # Sentences of roughly equal length go together, to spare the peer most of the padding.
            rows.sort(key=lambda row: len(row["input_ids"]) * random.uniform(0.8, 1.2))
            batches = [rows[start : start + size] for start in range(0, len(rows), size)]
            yield from map(self.collate, random.sample(batches, len(batches)))

    @torch.no_grad()
    def tag(self, examples: Sequence[Example]) -> list[tuple[Entity, ...]]:
        encoded = [self._encode(example) for example in examples]
        order = sorted(range(len(examples)), key=lambda index: len(encoded[index][0]))
        spans = {}
        for start in range(0, len(order), 16):
            batch = order[start : start + 16]
            inputs = self.tokenizer.pad([{"input_ids": encoded[index][0]} for index in batch], return_tensors="pt")
            for index, best in zip(batch, self.model.eval()(**inputs).logits.argmax(-1), strict=True):
                tags = [self.tags[tag] for tag in best[encoded[index][1]]]
                spans[index] = Example.from_words(examples[index].word_strings, tags).entities
        return [spans[index] for index in range(len(examples))]
