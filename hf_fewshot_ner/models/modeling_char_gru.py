"""The FEWNER paper's encoder (section 3.2.2): a character CNN and word vectors under a bidirectional GRU."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput

from .configuration_char_gru import CharGruConfig
from .encoder_gru import run_packed
from .encoder_spelling import CHAR_PADDING, NUM_CHARS


class CharCnn(nn.Module):
    def __init__(self, config: CharGruConfig) -> None:
        super().__init__()
        filters = config.num_char_filters // len(config.char_kernel_sizes)
        self.embeddings = nn.Embedding(NUM_CHARS, config.char_embedding_size)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.char_embedding_size, filters, size) for size in config.char_kernel_sizes
        )
        self.width = max(config.char_kernel_sizes)
        self.is_twice_differentiable = False

    @property
    def layers(self) -> list[nn.Conv1d]:
        return [layer for layer in self.convolutions if isinstance(layer, nn.Conv1d)]

    def forward(self, char_ids: Tensor) -> Tensor:
        """[spellings, characters] -> [spellings, filters]. A filter is applied at each of a word's characters."""
        # A convolution over embeddings is a sum of table look-ups, one for each position in the kernel. The tables are
        # far smaller than the batch, so this takes a fraction of the arithmetic.
        kernels = [nn.functional.pad(layer.weight, (0, self.width - layer.weight.shape[2])) for layer in self.layers]
        tables = torch.einsum("ce,few->wcf", self.embeddings.weight, torch.cat(kernels))
        # Autocast gives bf16, for which `embedding_bag` may have no backward pass on CUDA.
        tables = tables.flatten(0, 1).to(self.embeddings.weight.dtype)  # [width * characters, filters]
        padded = nn.functional.pad(char_ids, (0, self.width - 1), value=CHAR_PADDING)
        rows = torch.stack(
            [padded[:, shift : shift + char_ids.shape[1]] + shift * NUM_CHARS for shift in range(self.width)], -1
        )
        is_character = char_ids != CHAR_PADDING
        if self.is_twice_differentiable:  # which `embedding_bag` is not
            responses = tables.index_select(0, rows[is_character].flatten()).unflatten(0, (-1, self.width)).sum(1)
            owners = is_character.nonzero()[:, :1].expand_as(responses)
            pooled = responses.new_zeros(len(char_ids), responses.shape[1])
            pooled = pooled.scatter_reduce(0, owners, responses, "amax", include_self=False)
        else:
            responses = nn.functional.embedding_bag(rows[is_character], tables, mode="sum")  # [characters, filters]
            lengths = is_character.sum(1)
            positions = torch.arange(len(responses), device=char_ids.device)
            pooled = nn.functional.embedding_bag(positions, responses, lengths.cumsum(0) - lengths, mode="max")
        biases = [layer.bias for layer in self.layers if layer.bias is not None]
        return (pooled + torch.cat(biases)).relu()


class CharGruModel(PreTrainedModel):
    config_class = CharGruConfig
    config: CharGruConfig

    def __init__(self, config: CharGruConfig) -> None:
        super().__init__(config)
        self.word_embeddings = nn.Embedding(config.vocab_size, config.word_embedding_size)
        self.char_cnn = CharCnn(config) if config.num_char_filters else None
        self.dropout = nn.Dropout(config.dropout)
        self.gru = nn.GRU(
            config.word_embedding_size + config.num_char_filters,
            config.gru_hidden_size,
            config.num_gru_layers,
            batch_first=True,
            bidirectional=True,
        )
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.4)  # the spread of GloVe's values
        elif isinstance(module, nn.Conv1d | nn.GRU):
            bound = (module.hidden_size if isinstance(module, nn.GRU) else module.weight[0].numel()) ** -0.5
            for parameter in module.parameters():
                init.uniform_(parameter, -bound, bound)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.word_embeddings

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, char_ids: Tensor, spelling_ids: Tensor, **_: object
    ) -> BaseModelOutput:
        """`char_ids` [spellings, characters] holds each word once; `spelling_ids` [batch, words] indexes it."""
        # Packing the indices, not the vectors, spares every later step the padding.
        packed = nn.utils.rnn.pack_padded_sequence(
            torch.arange(input_ids.numel(), device=input_ids.device).view_as(input_ids),
            attention_mask.sum(1).cpu(),
            batch_first=True,
            enforce_sorted=False,
        )
        positions = packed.data
        inputs = self.word_embeddings(input_ids.flatten()[positions])
        if self.char_cnn is not None:
            spellings = self.char_cnn(char_ids).index_select(0, spelling_ids.flatten()[positions])
            inputs = torch.cat([inputs, self.dropout(spellings)], -1)
        states = self.dropout(run_packed(self.gru, inputs, packed.batch_sizes))
        output = states.new_zeros(input_ids.numel(), states.shape[-1]).index_copy(0, positions, states)
        output = output.view(*input_ids.shape, -1)
        return BaseModelOutput(last_hidden_state=output, hidden_states=(output,))
