"""Algorithm 1 as one would first write it: task by task, encoding at every inner step, with pytorch-crf."""

from collections.abc import Sequence

import torch
import torchcrf
from speed_crf import PEER_IMPOSSIBLE
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from hf_fewshot_ner import Example
from hf_fewshot_ner.data.episodes.sampler import Episode
from hf_fewshot_ner.models.encoder_spelling import CHAR_PADDING
from hf_fewshot_ner.models.forwarded import Forwarded
from hf_fewshot_ner.models.head_batches import label_ids
from hf_fewshot_ner.models.text_tags import tag_names, tags_to_spans


class PlainFewner:
    """Computes with the weights of a character-CNN BiGRU under a `film` head, and with none of their code."""

    def __init__(self, model: Forwarded, tokenizer: Forwarded) -> None:
        self.model, self.tokenizer, self.vocabulary = model, tokenizer, tokenizer.get_vocab()
        self.crf = torchcrf.CRF(2 * model.config.num_slots + 1, batch_first=True)
        del self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions

    def _tensors(self, sentences: Sequence[Example], types: Sequence[str]) -> dict[str, Tensor]:
        words = [sentence.word_strings for sentence in sentences]
        unknown = self.tokenizer.unk_token_id
        ids = [torch.tensor([self.vocabulary.get(word.lower(), unknown) for word in each]) for each in words]
        tensors = {
            "ids": pad_sequence(ids, True),
            "mask": pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in words], True),
            "labels": pad_sequence([torch.from_numpy(label_ids(each, types)).clamp(min=0) for each in sentences], True),
            "characters": self.tokenizer.spell([word for each in words for word in each]),
        }
        return {name: tensor.to(self.model.device) for name, tensor in tensors.items()}

    def _encode(self, batch: dict[str, Tensor]) -> Tensor:
        encoder, characters, mask = self.model.encoder, batch["characters"], batch["mask"]
        cnn = encoder.char_cnn
        embedded = cnn.embeddings(nn.functional.pad(characters, (0, cnn.width - 1), value=CHAR_PADDING)).mT
        responses = torch.cat([layer(embedded)[..., : characters.shape[1]] for layer in cnn.convolutions], 1)
        spellings = (responses.relu() * (characters != CHAR_PADDING)[:, None]).amax(-1)
        padded = spellings.new_zeros(*mask.shape, spellings.shape[1]).index_put((mask,), spellings)
        inputs = torch.cat([encoder.word_embeddings(batch["ids"]), encoder.dropout(padded)], -1)
        packed = pack_padded_sequence(inputs, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        states = encoder.dropout(pad_packed_sequence(encoder.gru(packed)[0], batch_first=True)[0])
        return nn.functional.layer_norm(states, states.shape[-1:])

    def _emissions(self, batch: dict[str, Tensor], context: Tensor, trains: bool) -> Tensor:
        with torch.set_grad_enabled(trains):
            states = self._encode(batch)
        gamma, eta = self.model.head.film(context).chunk(2)
        return self.model.head.readout(gamma * states + eta)

    def _loss(self, batch: dict[str, Tensor], context: Tensor, trains: bool) -> Tensor:
        return -self.crf(self._emissions(batch, context, trains), batch["labels"], batch["mask"], reduction="mean")

    def _adapt(self, episode: Episode, trains: bool) -> Tensor:
        config = self.model.config
        self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions = (
            scores.clamp(min=PEER_IMPOSSIBLE).float() for scores in self.model.head.transitions(config.num_slots)
        )
        support = self._tensors(episode.support, episode.types)
        context = torch.zeros(config.context_size, device=self.model.device, requires_grad=True)
        for _ in range(config.train_inner_steps if trains else config.eval_inner_steps):
            (gradient,) = torch.autograd.grad(self._loss(support, context, trains), context, create_graph=trains)
            context = context - config.inner_learning_rate * gradient
        return context

    def backward(self, episodes: Sequence[Episode]) -> None:
        for episode in episodes:
            loss = self._loss(self._tensors(episode.query, episode.types), self._adapt(episode, True), True)
            (loss / len(episodes)).backward()

    def count_spans(self, episode: Episode) -> list[int]:
        context, query = self._adapt(episode, False), self._tensors(episode.query, episode.types)
        with torch.no_grad():
            paths = self.crf.decode(self._emissions(query, context, False), query["mask"])
        names = tag_names(episode.types)
        found = {(row, span) for row, path in enumerate(paths) for span in tags_to_spans([names[tag] for tag in path])}
        wanted = {(row, span) for row, sentence in enumerate(episode.query) for span in sentence.word_spans()}
        return [len(found & wanted), len(found), len(wanted)]
