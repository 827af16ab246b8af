"""Settings of the FEWNER paper's encoder. The defaults are those of its section 4.1.3."""

from transformers import PreTrainedConfig

from .encoder_spelling import CHAR_GRU_MODEL_TYPE


class CharGruConfig(PreTrainedConfig):
    """A character CNN and word vectors under a bidirectional GRU. `num_char_filters=0` removes the CNN."""

    model_type = CHAR_GRU_MODEL_TYPE

    vocab_size: int = 2
    word_embedding_size: int = 300
    char_embedding_size: int = 100
    char_kernel_sizes: list[int] | tuple[int, ...] = (2, 3, 4)
    num_char_filters: int = 150
    gru_hidden_size: int = 128
    num_gru_layers: int = 1
    dropout: float | int = 0.3

    def __post_init__(self, **kwargs: object) -> None:
        self.char_kernel_sizes = list(self.char_kernel_sizes)
        if self.num_char_filters % len(self.char_kernel_sizes):
            raise ValueError(
                f"num_char_filters={self.num_char_filters} does not divide among {len(self.char_kernel_sizes)} kernel "
                "sizes."
            )
        super().__post_init__(**kwargs)

    @property
    def hidden_size(self) -> int:
        return 2 * self.gru_hidden_size
