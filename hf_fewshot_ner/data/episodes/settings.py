"""Where episodes come from and how they are drawn: the recipe's flags, and the builder's arguments."""

from dataclasses import dataclass

from ..flags import option
from ..options import FLAT_RULES
from .sampler import OTHER_ENTITY_RULES, SAMPLERS


@dataclass(kw_only=True)
class EpisodeSettings:
    data_dir: str | None = option(None, "The folder that data paths are relative to.")
    train_file: list[str] | None = option(None, "Labelled files in any format. Default: the bundled sample.")
    validation_file: list[str] | None = option(None, "Default: a part of the training data.")
    test_file: list[str] | None = option(None, "Default: a part of the training data.")
    dataset_name: str | None = option(None, "A Hub dataset, or a folder that load_dataset opens, instead of files.")
    dataset_config_name: str | None = option(None, "The dataset's configuration.")
    text_column_name: str | None = option(None, "The column of words or text. Default: detected.")
    label_column_name: str | None = option(None, "The column of tags or spans. Default: detected.")
    label_names: list[str] | None = option(None, "The names of integer tags, where the data has none.")
    encoding: str | None = option(None, "The files' encoding. Default: detected.")
    outside_tag: str | None = option(None, "The tag of words outside entities. Default: detected.")
    nested: str = option("outermost", "Which of nested entities to keep. FEWNER keeps the innermost.", FLAT_RULES)
    skip_bad: bool = option(False, "Leave out faulty records instead of stopping.")
    max_train_sentences: int | None = option(None, "Train on a seeded draw of this many sentences, even across types.")
    max_validation_sentences: int | None = option(None, "The same for validation.")

    types_file: str | None = option(None, "JSON with train, validation (or dev) and test lists of types.")
    types_key: str | None = option(None, "The key under which the types file holds those lists.")
    train_types: list[str] | None = option(None, "Default: the types that no other split names.")
    validation_types: list[str] | None = option(None, "Default: those in the validation data, less any test_types.")
    test_types: list[str] | None = option(None, "Default: all in the test data.")
    hold_out_types: int | None = option(None, "Hold out this many types for validation and as many for test, by seed.")
    domain_column_name: str | None = option(None, "The dataset column that names each record's domain.")
    train_domains: list[str] | None = option(None, "Default: the domains that no other split names.")
    validation_domains: list[str] | None = option(None, "Default: the test domains.")
    test_domains: list[str] | None = option(None, "The domains to test on.")

    sampler: str = option("greedy", "FEWNER's minimal sets, or Few-NERD's K to 2K mentions.", SAMPLERS)
    ways: int = option(5, "Types in a validation or test episode.")
    shots: list[int] = option([1, 5], "Mentions of each type in the support set; each value is scored.")
    query_shots: int | None = option(None, "Mentions of each type in the query set. Default: as in the support set.")
    other_entities: str = option("exclude", "Avoid sentences with other types, or tag those O.", OTHER_ENTITY_RULES)
    train_ways: int | None = option(None, "Default: ways.")
    train_shots: list[int] | None = option(None, "Each training episode draws one of these. Default: shots.")
    train_query_shots: int | None = option(None, "Default: query_shots.")
    train_other_entities: str | None = option(None, "Default: other_entities.", OTHER_ENTITY_RULES)
    num_train_episodes: int = option(100_000, "Length of the builder's training split. The recipe uses max_steps.")
    num_validation_episodes: int = option(100, "For each value of shots.")
    num_test_episodes: int = option(1000, "For each value of shots.")
    data_seed: int = option(0, "Decides the splits and the episodes.")
