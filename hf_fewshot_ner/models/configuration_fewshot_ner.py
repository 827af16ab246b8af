"""The tagger's settings, saved as config.json."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from .configuration_char_gru import CharGruConfig
from .tags import tag_names

FORMAT_VERSION = 2
ADAPTIVE_HEADS = ("per_type", "film", "concat")
HEADS = (*ADAPTIVE_HEADS, "linear")


class FewShotNerConfig(PreTrainedConfig):
    """An encoder, a head and a CRF.

    Args:
        encoder_name: The Hub name or folder that the encoder came from.
        encoder_digest: Set in a thin checkpoint only, which holds no encoder weights.
        encoder_layers: The hidden states that the head reads; 0 is the embeddings.
        freeze_encoder: Whether the encoder still has the weights found under `encoder_name`.
        num_slots: The most types that `film` and `concat` take.
        head_size: `film` and `concat` project wider features to this. `per_type` uses it for its low-rank metric.
        context_size: The size of φ in `film` and `concat`.
        sentence_weight: How much of its sentence's mean `per_type` adds to a word before comparing it with the types.
        inner_learning_rate: α. `per_type` starts from it and learns its own.
        train_inner_steps: Steps on a support set in meta-training.
        eval_inner_steps: Steps on a support set in validation and test episodes.
        first_order: Leave out the second-order terms of the meta-gradient.
        miss_margin: In meta-training, how far an entity must outscore `O` at its first word.
        context_prior_variance: How far `adapt` lets a `per_type` context move from where it starts.
        type_name_weight: How much a type's name counts in `adapt`, in mentions. 0 ignores names.
        calibrate_on_support: The head is untrained, and takes its feature statistics from each task's examples.
        entity_types: The adapted tagger's types; None before adaptation.
        threshold: The least score of an entity that the pipeline returns.
        score_calibration: The slope, the bias and the ceiling that map a span's CRF probability to its score.
        sentence_digests: Short hashes of the sentences adapted on, to notice them in a test set. A push omits them.
        onnx_encoder: Set in an ONNX export, whose encoder is in encoder.onnx.
        card: What the model card says of data, settings and scores.
    """

    model_type = "fewshot_ner"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    format_version: int = FORMAT_VERSION
    encoder_config: dict | PreTrainedConfig | None = None
    encoder_name: str | None = None
    encoder_digest: str | None = None
    encoder_layers: list[int] | tuple[int, ...] = (0,)
    freeze_encoder: bool = False
    head: str = "per_type"
    num_slots: int = 5
    head_size: int = 256
    head_dropout: float | int = 0.1
    context_size: int = 256
    sentence_weight: float | int = 0.0
    inner_learning_rate: float | int = 0.1
    train_inner_steps: int = 2
    eval_inner_steps: int = 8
    first_order: bool = False
    miss_margin: float | int = 0.0
    context_prior_variance: float | int = 0.25
    type_name_weight: float | int = 0.0
    calibrate_on_support: bool = False
    entity_types: list[str] | None = None
    threshold: float | int = 0.0
    score_calibration: list[float] | None = None
    sentence_digests: list[str] | None = None
    onnx_encoder: bool = False
    card: dict | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this release of hf_fewshot_ner reads "
                f"up to version {FORMAT_VERSION}. Upgrade the package."
            )
        if self.head not in HEADS:
            raise ValueError(f"Unknown head {self.head!r}. Choose from {', '.join(HEADS)}.")
        if not isinstance(self.encoder_config, PreTrainedConfig):
            settings = dict(self.encoder_config or {})
            model_type = settings.pop("model_type", CharGruConfig.model_type)
            is_char_gru = model_type == CharGruConfig.model_type
            self.encoder_config = (
                CharGruConfig(**settings) if is_char_gru else AutoConfig.for_model(model_type, **settings)
            )
        self.encoder_layers = list(self.encoder_layers)
        # The base class would reset a loaded encoder's attention to the slow default.
        attention = {"encoder_config": self.encoder_config._attn_implementation}
        super().__post_init__(**kwargs | {"attn_implementation": kwargs.get("attn_implementation") or attention})

    @property
    def encoder_width(self) -> int:
        return self.encoder_config.hidden_size  # type: ignore[union-attr]

    @property
    def has_char_gru(self) -> bool:
        return getattr(self.encoder_config, "model_type", None) == CharGruConfig.model_type

    def set_score_calibration(self, calibration: list[float]) -> None:
        # A release that reads only version 1 would ignore it.
        self.score_calibration, self.format_version = calibration, max(self.format_version, 2)

    def set_entity_types(self, types: list[str]) -> None:
        self.entity_types = list(types)
        self.id2label = dict(enumerate(tag_names(types)))
        self.label2id = {name: index for index, name in self.id2label.items()}
