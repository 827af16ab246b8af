"""The RDANER recipe's settings. Each field is a flag and a key of the YAML file."""

from dataclasses import dataclass

from ..data.flags import option, require_positive, switch
from ..models.encoder_loading import HubOptions, hub_options
from ..self_training.weak_labels import RULES


@dataclass(kw_only=True)
class DataArguments:
    data_dir: str | None = option(None, "The folder that data paths are relative to.")
    train_file: list[str] | None = option(None, "The labelled seed, in any format. Default: the bundled sample.")
    validation_file: list[str] | None = option(None, "Chooses θ and the round. Default: a fifth of the seed.")
    test_file: list[str] | None = option(None, "Scored once the choices are made.")
    unlabeled_file: list[str] | None = option(None, "The pool to bootstrap on: files or folders of text.")
    domain_corpus: list[str] | None = option(None, "Files or folders of text for MLM. Without any, MLM is skipped.")
    domain_dataset_name: str | None = option(None, "A dataset to stream for MLM, after any domain_corpus.")
    domain_dataset_config_name: str | None = option(None, "That dataset's configuration.")
    domain_dataset_split: str = option("train", "That dataset's split.")
    text_column_name: str | None = option(None, "The labelled files' column of words or text. Default: detected.")
    label_column_name: str | None = option(None, "Their column of tags or spans. Default: detected.")
    label_names: list[str] | None = option(None, "The names of integer tags, where the data has none.")
    unlabeled_column_name: str | None = option(None, "The text's column in the pool and the domain corpus.")
    encoding: str | None = option(None, "The files' encoding. Default: detected.")
    skip_bad: bool = option(False, "Leave out faulty records instead of stopping.")
    seed_size: int | None = option(None, "Keep the labels of this many training sentences. The rest join the pool.")
    seed_fraction: float | None = option(None, "The same, as a share of the training sentences.")
    max_pool_sentences: int | None = option(None, "Use only the first this many sentences of the pool.")
    max_validation_sentences: int | None = option(None, "Validate on a seeded draw of this many records.")

    def __post_init__(self) -> None:
        if self.seed_size is not None and self.seed_fraction is not None:
            raise ValueError("Give either seed_size or seed_fraction, not both.")
        if self.seed_fraction is not None and not 0 < self.seed_fraction <= 1:
            raise ValueError(f"seed_fraction must be above 0 and at most 1, not {self.seed_fraction}.")
        require_positive(self, "seed_size", "max_pool_sentences", "max_validation_sentences")


@dataclass(kw_only=True)
class RdanerArguments:
    model_name_or_path: str = option("distilbert/distilbert-base-cased", "A Hub encoder, a folder, or a starter.")
    model_revision: str | None = option(None, "Its branch, tag or commit on the Hub.")
    token: str | None = option(None, "For a private model on the Hub. Default: that of `hf auth login`.")
    cache_dir: str | None = option(None, "Where models from the Hub are kept.")
    output_dir: str = option("outputs/rdaner", "Gets the tagger, test_results.json and the steps to resume from.")
    overwrite_output_dir: bool = option(False, "Write there even if the folder holds other work.")
    mlm_dir: str | None = option(
        None, "Where the domain LM is kept, so that runs can share it. Default: in output_dir."
    )
    mlm_seed: int = option(0, "For MLM's order and masks.")
    skip_mlm: bool = option(False, "Ignore the domain corpus.")
    score_base_model: bool = option(False, "Also train a tagger without MLM, to show what MLM gained.")
    seed: int = option(0, "For the draw of the seed, the head's weights, the batches and dropout.")

    seed_epochs: float = option(10.0, "Passes over the seed in round 0.")
    batch_size: int = option(8, "Sentences in each step, over all processes.")
    learning_rate: float = option(8e-5, "The encoder's, at the peak of a linear schedule.")
    head_learning_rate: float = option(3e-3, "For the linear layer and the CRF.")
    head_dropout: float = option(0.1, "Before the linear layer.")
    token_dropout: float = option(0.05, "The share of input tokens that are masked in training.")
    mixed_precision: str | None = option(None, "Default: as accelerate is configured.", ("no", "bf16", "fp16"))

    max_rounds: int = option(10, "Rounds of bootstrapping; 0 skips it.")
    patience: int = option(1, "Stop after this many rounds in a row that do not beat the best.")
    round_epochs: float = option(2.0, "Passes over the seed and the pool in each later round.")
    seed_repeats: int = option(3, "How often the seed occurs in each of those passes.")
    weak_label_rule: str = option("unlabelled", "What becomes of a doubtful word. The paper's is `outside`.", RULES)
    thresholds: list[float] = option([0.5], "θ. Of several, round 1 tries each, and the best on dev is kept.")

    data_credit: str | None = option(None, "What the model card says of the data's origin and licence.")
    license: str | None = option(None, "The model card's licence identifier.")
    push_to_hub: bool = option(False, "Upload the tagger at the end.")
    hub_model_id: str | None = option(None, "Default: the name of output_dir.")
    hub_private_repo: bool | None = switch("Create the repository as private.")

    def __post_init__(self) -> None:
        require_positive(self, "seed_epochs", "round_epochs", "seed_repeats", "batch_size", "patience")
        require_positive(self, "learning_rate", "head_learning_rate")
        if self.max_rounds < 0:
            raise ValueError(f"max_rounds cannot be negative, but is {self.max_rounds}.")
        if not all(0 <= threshold <= 1 for threshold in self.thresholds):
            raise ValueError(f"thresholds are probabilities from 0 to 1, not {self.thresholds}.")
        for name in ("head_dropout", "token_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}.")

    def hub_options(self) -> HubOptions:
        return hub_options({"revision": self.model_revision, "token": self.token, "cache_dir": self.cache_dir})
