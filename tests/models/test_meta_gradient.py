import dataclasses

import pytest
import torch
from torch.testing import assert_close

from hf_fewshot_ner import FewShotNerConfig, FewShotNerForTokenClassification
from hf_fewshot_ner.data.episodes.sampler import Episode
from hf_fewshot_ner.models.configuration_char_gru import CharGruConfig
from hf_fewshot_ner.models.crf import marginals, viterbi
from hf_fewshot_ner.models.encoder_gru import run_packed
from hf_fewshot_ner.models.encoder_spelling import CHAR_PADDING
from hf_fewshot_ner.models.modeling_char_gru import CharCnn
from hf_fewshot_ner.models.tokenization_char_gru import CharGruTokenizer
from hf_fewshot_ner.training.episode_features import EpisodeEncoder

every_head = pytest.mark.parametrize("head", ["film", "concat", "per_type"])


@pytest.fixture
def episodes(examples):
    unknown = dataclasses.replace(examples[4], unlabelled=((0, 4),))
    return [
        Episode(("Drug", "Disease"), 1, (examples[0],), (examples[1], examples[5])),
        Episode(("City", "Drug"), 1, (examples[3], unknown, examples[2]), (examples[0],)),
    ]


def build(head, examples, **settings):
    torch.manual_seed(0)
    tokenizer = CharGruTokenizer.from_words(word for example in examples for word in example.word_strings)
    sizes = {"word_embedding_size": 5, "char_embedding_size": 3, "num_char_filters": 3, "gru_hidden_size": 4}
    encoder = CharGruConfig(vocab_size=len(tokenizer), dropout=0, **sizes)
    settings |= {"sentence_weight": 0.5}
    config = FewShotNerConfig(
        encoder_config=encoder, head=head, context_size=6, head_dropout=0, inner_learning_rate=0.01, **settings
    )
    model = FewShotNerForTokenClassification(config).double()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)  # weights that start at zero would hide whole paths
    encode = EpisodeEncoder(model, tokenizer)
    return model, encode, lambda episodes: model.meta_loss(*encode(episodes))


def finite_difference_errors(model, loss):
    """Compare each parameter's gradient along a random direction."""
    for parameter, gradient in zip(model.parameters(), torch.autograd.grad(loss(), model.parameters()), strict=True):
        direction, original = torch.randn_like(parameter), parameter.data
        values = []
        for step in (1e-6, -1e-6):
            parameter.data = original + step * direction
            values.append(loss().item())
        parameter.data = original
        slope = (values[0] - values[1]) / 2e-6
        yield abs(slope - (gradient * direction).sum().item()) / max(abs(slope), 1)


@every_head
def test_meta_gradient_equals_finite_differences(head, examples, episodes):
    model, _, loss = build(head, examples, miss_margin=1)
    assert max(finite_difference_errors(model, lambda: loss(episodes))) < 1e-6


def test_first_order_leaves_out_terms(examples, episodes):
    model, _, loss = build("film", examples, first_order=True)
    assert max(finite_difference_errors(model, lambda: loss(episodes))) > 1e-2


@every_head
def test_a_batched_step_equals_a_loop_over_tasks(head, examples, episodes):
    model, _, loss = build(head, examples)
    batched, looped = loss(episodes), sum(loss([episode]) for episode in episodes) / len(episodes)
    assert_close(batched, looped)
    assert_close(torch.autograd.grad(batched, model.parameters()), torch.autograd.grad(looped, model.parameters()))


@every_head
def test_inner_loop_and_crf_read_no_value_on_an_accelerator(head, examples, episodes):
    """Tensors on the meta device have no values, so anything that would make a GPU wait for the host raises."""
    model, encode, _ = build(head, examples)
    support, query = (
        dataclasses.replace(
            batch, **{name: value.detach().to("meta") for name, value in vars(batch).items() if torch.is_tensor(value)}
        )
        for batch in encode(episodes)
    )
    model.head.to("meta")
    gradients = torch.autograd.grad(model.meta_loss(support, query), model.head.parameters())
    assert [gradient.shape for gradient in gradients] == [weight.shape for weight in model.head.parameters()]
    arguments = torch.empty(*query.mask.shape, 5, device="meta"), query.mask, model.head.transitions(2)
    assert viterbi(*arguments).shape == marginals(*arguments).shape[:2] == query.mask.shape


def test_gru_equals_pytorchs():
    torch.manual_seed(0)
    gru = torch.nn.GRU(3, 4, 2, bidirectional=True)
    packed = torch.nn.utils.rnn.pack_sequence([torch.randn(length, 3) for length in (6, 4, 4, 1)])
    assert_close(run_packed(gru, packed.data, packed.batch_sizes), gru(packed)[0].data)


def test_character_cnn_equals_convolutions():
    torch.manual_seed(0)
    cnn = CharCnn(CharGruConfig(char_embedding_size=4, num_char_filters=6))
    ids = CharGruTokenizer.from_words([]).spell(["a", "Größe"])
    for row, actual in zip(ids, cnn(ids), strict=True):
        word = row[row != CHAR_PADDING]
        embedded = cnn.embeddings(torch.nn.functional.pad(word, (0, 3), value=CHAR_PADDING)).T
        assert_close(actual, torch.cat([layer(embedded)[:, : len(word)].relu().amax(1) for layer in cnn.convolutions]))
