"""A user's types and labelled sentences, checked and in a fixed order. Imports no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .text_example import Example, ExampleLike, as_examples, count_mentions, entity_types
from .text_layout import crossed_borders
from .text_sentences import labelled_sentences
from .text_types import TypeDefinition, Types, name_words, type_definitions


@dataclass(frozen=True)
class Task:
    """What a user wants tagged.

    Attributes:
        sentences: The labelled sentences. There may be none.
        definitions: Every type, in the order of its name.
        crossed_borders: The borders of a layout that each type's labels cross.
    """

    sentences: list[Example]
    definitions: dict[str, TypeDefinition]
    crossed_borders: dict[str, list[str]]

    @classmethod
    def from_input(cls, examples: Iterable[ExampleLike], types: Types | None = None) -> "Task":
        """The task's types are those that are named and those that the examples hold."""
        documents = as_examples(examples, "adapt")
        sentences = labelled_sentences(documents)
        # In a fixed order, even the rounding is the same however the examples came.
        sentences.sort(key=lambda sentence: (sentence.text, sentence.all_entities, sentence.unlabelled))
        labelled = entity_types(sentences)
        named = type_definitions(types)
        if not labelled and not named:
            raise ValueError(
                "The examples hold no entity, so there is nothing to learn. Label a mention, or name the types."
            )
        _refuse_second_spellings(named, labelled)
        definitions = {name: named.get(name, TypeDefinition()) for name in sorted({*labelled, *named})}
        for name, definition in definitions.items():
            if not (name in labelled or definition.has_rule or _has_words(name, definition)):
                raise ValueError(
                    f"The type {name!r} has no example and no description, and its name is only a code. "
                    "Give it a plain name, a description or an example."
                )
        return cls(sentences, definitions, crossed_borders(documents))

    @property
    def types(self) -> list[str]:
        return list(self.definitions)

    @property
    def rule_only_types(self) -> list[str]:
        return [name for name, definition in self.definitions.items() if definition.only]

    @property
    def mentions(self) -> dict[str, int]:
        counts = count_mentions(self.sentences)
        return {name: counts[name] for name in self.types}

    @property
    def is_nested(self) -> bool:
        return any(sentence.inner_entities for sentence in self.sentences)

    def learnable(self, *, reads_names: bool) -> "Task":
        """Return the task in which a type that the model can learn nothing of is found by its rules alone."""
        definitions = dict(self.definitions)
        for name, count in self.mentions.items():
            own = definitions[name]
            if own.has_rule and not count and not (reads_names and _has_words(name, own)):
                definitions[name] = own._replace(only=True)
        return replace(self, definitions=definitions)

    def types_for(self, sentences: Iterable[Example], *, reads_names: bool) -> dict[str, TypeDefinition]:
        """Return the types that can be found after learning from a part of the sentences."""
        labelled = entity_types(sentences)
        return {
            name: definition
            for name, definition in self.definitions.items()
            if name in labelled or definition.has_rule or (reads_names and _has_words(name, definition))
        }

    def training_sentences(self) -> list[Example]:
        """A type that has no example may not have been looked for, so the sentences do not teach that it is absent."""
        labelled = frozenset(entity_types(self.sentences))
        if len(labelled) == len(self.types):
            return self.sentences
        return [
            replace(sentence, labelled_types=labelled) if sentence.labelled_types is None else sentence
            for sentence in self.sentences
        ]


def _has_words(name: str, definition: TypeDefinition) -> bool:
    """Whether there is anything for an encoder to read of the type."""
    return bool(name_words(name) or definition.description or definition.terms)


def _refuse_second_spellings(named: Iterable[str], labelled: Sequence[str]) -> None:
    spellings = {name.casefold(): name for name in labelled}
    for name in named:
        other = spellings.setdefault(name.casefold(), name)
        if other != name and name not in labelled:
            raise ValueError(f"The types {name!r} and {other!r} differ only by case. Spell them alike.")
