"""The model's settings, saved as config.json."""

from typing import cast

from transformers import AutoConfig, PreTrainedConfig

from .checkpoint_facts import CardFacts
from .checkpoint_files import FORMAT_VERSION, MODEL_TYPE
from .configuration_char_gru import CharGruConfig
from .text_rules import Rules
from .text_tags import tag_names


class FewShotNerConfig(PreTrainedConfig):
    """The settings of an encoder, a head and a CRF.

    Args:
        format_version: The layout of the checkpoint. A release reads its own and every earlier one.
        encoder_config: The encoder's own config.
        encoder_name: The Hub name or folder that the encoder came from.
        encoder_revision: Its branch, tag or commit on the Hub, if one was asked for.
        encoder_digest: Set in a thin checkpoint only, which holds no encoder weights.
        base_encoder_digest: The digest of the weights under `encoder_name`, before any adapter or cast.
        encoder_layers: The hidden states that the head reads; 0 is the embeddings.
        encoder_has_final_norm: False if the encoder's last layers were cut off, and its final norm with them.
        freeze_encoder: Whether training leaves the encoder's own weights without a gradient.
        encoder_is_trained: Whether those weights differ from the ones under `encoder_name`.
        adapter_rank: The rank of the adapter, or 0 for none.
        adapter_layers: The encoder's layers that the adapter changes, counted from 1.
        marks_capitals: The encoder is uncased, and is told of words with a capital by their token type.
        glues_compounds: SentencePiece marks no word start inside "IL-2". Before version 3 it did.
        head: `per_type`, `named`, `film`, `concat` or `linear`.
        num_slots: The most types that `film` and `concat` take.
        head_size: `film` and `concat` project wider features to this. The others use it for their low-rank metric.
        head_dropout: In training, inside the head.
        context_size: The size of φ in `film` and `concat`.
        sentence_weight: How much of its sentence's mean `per_type` adds to a word before comparing it with the types.
        inner_learning_rate: α. `per_type` and `named` start from it and learn their own.
        train_inner_steps: Steps on a support set in meta-training.
        eval_inner_steps: Steps on a support set in validation and test episodes.
        first_order: Leave out the second-order terms of the meta-gradient.
        miss_margin: In meta-training, how far an entity must outscore `O` at its first word.
        context_prior_variance: How far `adapt` lets the context of `per_type` or `named` move from where it starts.
        type_name_weight: How much a type's name counts when `per_type` adapts, in mentions. 0 ignores names.
        calibrate_on_support: The head is untrained, and takes its feature statistics from each task's examples.
        entity_types: The tagger's types; None in a starter.
        type_descriptions: The descriptions that its types were given.
        is_nested: The tagger has a second context, for entities inside others.
        rules: For each type that has terms or a pattern, those and how they did on the labels.
        crossed_borders: For each type, the borders of a layout that its labels cross. With None, there are no borders.
        threshold: The least score of an entity that the pipeline returns.
        score_calibration: The slope, the bias and the ceiling that map a span's CRF probability to its score.
        sentence_digests: Short hashes of the sentences adapted on, to notice them in a test set. A push omits them.
        onnx_encoder: Set in an ONNX export, whose encoder is in encoder.onnx.
        card: What the model card says of data, settings and scores.

    Raises:
        ValueError: If the checkpoint comes from a later release.
    """

    model_type = MODEL_TYPE
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    format_version: int = FORMAT_VERSION
    encoder_config: dict | PreTrainedConfig | None = None
    encoder_name: str | None = None
    encoder_revision: str | None = None
    encoder_digest: str | None = None
    base_encoder_digest: str | None = None
    encoder_layers: list[int] | tuple[int, ...] = (0,)
    encoder_has_final_norm: bool = True
    freeze_encoder: bool = False
    encoder_is_trained: bool | None = None
    adapter_rank: int = 0
    adapter_layers: list[int] | None = None
    marks_capitals: bool = False
    glues_compounds: bool | None = None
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
    type_descriptions: dict[str, str] | None = None
    is_nested: bool = False
    rules: dict | None = None
    crossed_borders: dict[str, list[str]] | None = None
    threshold: float | int = 0.0
    score_calibration: list[float] | None = None
    sentence_digests: list[str] | None = None
    onnx_encoder: bool = False
    card: dict | None = None

    def __post_init__(self, **kwargs: object) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this release of hf_fewshot_ner reads "
                f"up to version {FORMAT_VERSION}. Upgrade the package."
            )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = _as_encoder_config(self.encoder_config or {})
        if self.encoder_is_trained is None:  # before version 3, one flag said both
            self.encoder_is_trained = not self.freeze_encoder
        if self.glues_compounds is None:
            self.glues_compounds = self.format_version >= 3
        self.encoder_layers = list(self.encoder_layers)
        if not kwargs.get("attn_implementation"):
            # The base class would reset a loaded encoder's attention to the slow default.
            kwargs["attn_implementation"] = {"encoder_config": self.encoder_config._attn_implementation}
        super().__post_init__(**kwargs)

    @property
    def encoder_settings(self) -> PreTrainedConfig:
        """`encoder_config`, which is a config from the moment that this one is built."""
        return cast(PreTrainedConfig, self.encoder_config)

    @property
    def encoder_width(self) -> int:
        return self.encoder_settings.hidden_size

    @property
    def has_char_gru(self) -> bool:
        return self.encoder_settings.model_type == CharGruConfig.model_type

    @property
    def can_be_thin(self) -> bool:
        """Whether the encoder, less its adapter, can be loaded by name."""
        return bool(self.encoder_name) and not self.encoder_is_trained and not self.onnx_encoder

    @property
    def facts(self) -> CardFacts:
        """`card`, with its types. Changes to it are kept."""
        if self.card is None:
            self.card = {}
        return cast(CardFacts, self.card)

    def set_score_calibration(self, calibration: list[float]) -> None:
        self.score_calibration = calibration
        # A release that reads only version 1 would ignore it.
        self.format_version = max(self.format_version, 2)

    def set_rules_and_borders(self, rules: Rules, crossed_borders: dict[str, list[str]]) -> None:
        self.rules = dict(rules) or None
        self.crossed_borders = crossed_borders
        # An earlier release would ignore them, and the inner level.
        self.format_version = max(self.format_version, 3)

    def set_entity_types(self, types: list[str]) -> None:
        self.entity_types = list(types)
        self.id2label = dict(enumerate(tag_names(types)))
        self.label2id = {name: index for index, name in self.id2label.items()}


def _as_encoder_config(saved: dict) -> PreTrainedConfig:
    settings = dict(saved)
    model_type = settings.pop("model_type", CharGruConfig.model_type)
    if model_type == CharGruConfig.model_type:
        return CharGruConfig(**settings)
    return AutoConfig.for_model(model_type, **settings)
