"""The recipe's settings. Each field is a flag and a key of the YAML file."""

from dataclasses import dataclass
from fractions import Fraction

from ..data.flags import option, require_positive, switch
from ..models.encoder_loading import HubOptions, hub_options
from ..models.head_registry import ADAPTIVE_HEADS
from .schedule import Schedule

CHAR_GRU = "char_gru"


@dataclass(kw_only=True)
class ModelArguments:
    model_name_or_path: str = option(
        "sentence-transformers/all-MiniLM-L6-v2",
        f"A Hub encoder, `{CHAR_GRU}` for the paper's, or a tagger's checkpoint to go on from.",
    )
    model_revision: str | None = option(None, "Its branch, tag or commit on the Hub.")
    token: str | None = option(None, "For a private model on the Hub. Default: that of `hf auth login`.")
    cache_dir: str | None = option(None, "Where models from the Hub are kept.")
    freeze_encoder: bool | None = switch(f"Default: true for a Hub encoder, false for `{CHAR_GRU}`.")
    encoder_layers: list[int] | None = option(None, "The layers that the head reads. Default: 4, 8 and 10 of 12.")
    adapter_rank: int | None = option(None, "With a mixture_file: also train an adapter of this rank.")
    adapter_layers: list[int] | None = option(None, "The layers that it changes, from 1. Default: all that are run.")
    marks_capitals: bool | None = switch("With an adapter on an uncased BERT: tell it which words have capitals.")
    head: str | None = option(None, f"Default: per_type; film for `{CHAR_GRU}`; named for a mixture.", ADAPTIVE_HEADS)
    head_size: int | None = option(
        None, "film and concat project to this; per_type's metric has this rank at most. Default: 256."
    )
    head_dropout: float | None = option(None, "Default: 0.1.")
    context_size: int | None = option(None, "The size of φ in film and concat. Default: 256.")
    sentence_weight: float | None = option(None, "How much of the sentence's mean per_type adds to each word.")
    inner_learning_rate: float | None = option(None, "α. Default: 0.1; per_type starts at 0.04 and learns its own.")
    train_inner_steps: int | None = option(None, "Default: 2, or 3 for per_type.")
    eval_inner_steps: int | None = option(None, "Default: 8.")
    first_order: bool | None = switch("Leave out the second-order terms of the meta-gradient.")
    miss_margin: float | None = option(None, "How far an entity must outscore O in the query loss. It raises recall.")
    context_prior_variance: float | None = option(None, "How far `adapt` lets a per_type context move.")
    type_name_weight: float | None = option(None, "How much a type's name counts when per_type runs `adapt`.")

    word_vectors_file: str | None = option(None, "Vectors in GloVe's text format, relative to data_dir.")
    freeze_word_vectors: bool = option(False, "The paper fine-tunes them.")
    word_embedding_size: int | None = option(None, "Default: that of the vectors, or 300.")
    min_word_count: int = option(2, "A training word with no vector gets an embedding if it occurs this often.")
    char_embedding_size: int = option(100, "The size of a character's vector.")
    char_kernel_sizes: list[int] = option([2, 3, 4], "The widths of the character filters.")
    num_char_filters: int = option(150, "In all; 0 removes the character CNN.")
    gru_hidden_size: int = option(128, "In each direction.")
    num_gru_layers: int = option(1, "The depth of the GRU.")
    dropout: float = option(0.3, "After the character CNN and after the GRU.")

    def hub_options(self) -> HubOptions:
        return hub_options({"revision": self.model_revision, "token": self.token, "cache_dir": self.cache_dir})


@dataclass(kw_only=True)
class MixtureArguments:
    mixture_file: list[str] | None = option(None, "Train a starter on the weighted corpora that these files list.")
    exclude_file: list[str] | None = option(None, "Dev and test files, whose sentences the mixture leaves out.")
    hypernym_model: str | None = option(None, "An English masked LM, which teaches the starter more type names.")
    max_ways: int = option(8, "The most types that one of its tasks is drawn for.")
    half_words: int = option(200, "The words in each of a task's two halves.")

    def __post_init__(self) -> None:
        require_positive(self, "max_ways", "half_words")


@dataclass(kw_only=True)
class MethodArguments:
    method: str = option(
        "fewner", "fewner, finetune, protonet, snail, maml, lm_crf, nnshot, structshot, or a .py file with your own."
    )
    use_type_names: bool | None = switch("fewner with a starter: validate and test with the types' names.")
    adapt_steps: int | None = option(None, "finetune, lm_crf and maml: steps on a test episode's support set.")
    adapt_learning_rate: float | None = option(None, "The rate of those steps, and of maml's in training.")
    transition_temperature: float | None = option(None, "structshot's τ. Lower gives the transitions less say.")

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and value < 0:
                raise ValueError(f"{name} cannot be negative, but is {value}.")


@dataclass(kw_only=True)
class RunArguments:
    output_dir: str = option(
        "outputs/meta_train", "Gets the checkpoint and test_results.json. A run found there is resumed."
    )
    overwrite_output_dir: bool = option(False, "Start afresh even if the folder holds another run or other work.")
    seed: int = option(0, "For the weights and dropout.")
    max_steps: int = option(150, "Meta-updates.")
    tasks_per_step: int = option(8, "The meta-batch, over all processes.")
    learning_rate: float = option(8e-4, "β, for Adam.")
    encoder_learning_rate: float | None = option(
        None, f"Default: 2e-5 for a Hub encoder, 3e-4 for an adapter, learning_rate for `{CHAR_GRU}`."
    )
    metric_learning_rate: float | None = option(None, "For per_type's metric. Default: learning_rate.")
    lr_scheduler_type: str = option(
        "step", "The paper's decay by steps, or linear down to zero.", ("step", "linear", "constant")
    )
    lr_decay_rate: float = option(0.9, "For the step schedule.")
    lr_decay_tasks: int = option(5000, "Tasks between two decays.")
    warmup_steps: int = option(0, "Steps over which the learning rate rises.")
    weight_decay: float = option(1e-7, "L2 regularisation.")
    max_grad_norm: float = option(5.0, "The gradient is clipped to this.")
    eval_steps: int = option(50, "Steps between validations. Each also saves the state to resume from.")
    metric_for_best_model: str = option("f1", "Averaged over the values of shots.", ("f1", "micro_f1"))
    mixed_precision: str | None = option(
        None, "For the encoder. Default: as accelerate is configured.", ("no", "bf16", "fp16")
    )
    feature_cache_gb: float = option(4.0, "Memory for a frozen encoder's features, for training and again for scoring.")
    feature_cache_dir: str | None = option(None, "Also keep those features on disk, for later runs.")
    report_to: list[str] = option([], "Accelerate trackers, such as tensorboard or wandb.")

    save_thin: bool = option(False, "Save the head and any adapter alone, and name the frozen encoder.")
    data_credit: str | None = option(None, "What the model card says of the data's origin and licence.")
    license: str | None = option(None, "The model card's licence identifier.")
    push_to_hub: bool = option(False, "Upload the checkpoint at the end.")
    hub_model_id: str | None = option(None, "Default: the name of output_dir.")
    hub_private_repo: bool | None = switch("Create the repository as private.")

    def __post_init__(self) -> None:
        require_positive(self, "tasks_per_step", "eval_steps", "lr_decay_tasks", "learning_rate", "max_grad_norm")
        if self.max_steps < 0:
            raise ValueError(f"max_steps cannot be negative, but is {self.max_steps}.")

    def schedule(self) -> Schedule:
        return Schedule(
            max_steps=self.max_steps,
            eval_steps=self.eval_steps,
            seed=self.seed,
            decay=self.lr_scheduler_type,
            decay_rate=self.lr_decay_rate,
            decays_per_step=Fraction(self.tasks_per_step, self.lr_decay_tasks),
            warmup_steps=self.warmup_steps,
            weight_decay=self.weight_decay,
            max_grad_norm=self.max_grad_norm,
        )
