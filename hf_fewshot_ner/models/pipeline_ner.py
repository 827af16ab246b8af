"""`NerPipeline`: strings in, entities out."""

import copy
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor
from transformers import Pipeline

from .adaptation import checked_sentences, encode_support, fit_tagger
from .assembly import load_tagger, tokenizer_of
from .batches import encoder_words
from .calibration import calibrated
from .checkpoints import push, save
from .decoding import ScoredSpan, decode
from .documents import Document
from .encoding import WordEncoder
from .tags import Span, spans_to_tags

# Texts are read ahead in groups: enough to sort into batches of similar length, and few enough to stream.
_GROUP_TEXTS = 1024
_GROUP_CHARACTERS = 150_000
# The stock pipeline's options for what this one always does: whole entities, from whole documents.
_STOCK_OPTIONS = ("aggregation_strategy", "grouped_entities", "stride", "num_workers")


class NerPipeline(Pipeline):
    """Tags text of any length with a CRF, and adapts to new entity types.

    Args:
        precision: The encoder's: "fp32", "bf16", "fp16", or "auto" for bf16 where the hardware has it.
        threshold: The least score of an entity that is returned. It is saved with the tagger.
    """

    _load_tokenizer = None  # a thin checkpoint has none of its own
    _load_processor = _load_image_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_video_processor = False  # type: ignore[assignment]
    model: Any
    tokenizer: Any

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        *,
        precision: str = "auto",
        threshold: float | None = None,
        **kwargs: Any,
    ) -> None:
        if not hasattr(model, "word_emissions"):
            raise TypeError(
                f"NerPipeline needs a tagger of hf_fewshot_ner, not {type(model).__name__}. "
                "Use NerPipeline.from_pretrained."
            )
        if tokenizer is None or len(tokenizer) <= len(set(tokenizer.all_special_tokens)):
            tokenizer = tokenizer_of(model.config, None, {})
        if threshold is not None and model.config.entity_types:
            model = model.with_context(model.config.entity_types, model.context)
        if threshold is not None:
            model.config.threshold = _checked_threshold(threshold)
        kwargs.pop("local_files_only", None)
        if isinstance(kwargs.get("device"), torch.device):
            model.to(kwargs["device"])  # in a process group, the base class leaves the model where it is
        kwargs.setdefault("task", "token-classification")
        super().__init__(model=model.eval(), tokenizer=tokenizer, **kwargs)
        self.word_encoder: Any = WordEncoder(self.model, tokenizer, precision=precision)

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str] | None = None,
        *,
        device: int | str | torch.device | None = None,
        precision: str = "auto",
        threshold: float | None = None,
        encoder_name: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Load a whole or thin checkpoint, a bare Hub encoder, or with no name the starter checkpoint.

        Args:
            encoder_name: Where a thin checkpoint's encoder is, if it has moved.
            kwargs: The Hub's options, such as `revision`, `token`, `cache_dir` and `local_files_only`.
        """
        model, tokenizer = load_tagger(pretrained_model_name_or_path, encoder_name, **kwargs)
        return cls(model, tokenizer, device=device, precision=precision, threshold=threshold)

    @property
    def entity_types(self) -> list[str]:
        """The types that it tags; none before adaptation."""
        return list(self.model.config.entity_types or ())

    def adapt(self, examples: Iterable[Any], *, steps: int | None = None) -> Self:
        """Return a new tagger for the examples' types. It shares this one's weights, and starts from θ every time.

        Args:
            examples: From `read_examples`, or records with `text` and `entities`, or with `tokens` and `ner_tags`.
            steps: The most steps to take on the context, if not the checkpoint's default.
        """
        sentences = checked_sentences(examples)
        self.word_encoder.warn_of_unknown_text([encoder_words(sentence) for sentence in sentences])
        adapted = copy.copy(self)
        adapted.model = fit_tagger(self.model, encode_support(self.word_encoder, sentences), steps=steps)
        return adapted

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, is_split_into_words: bool = False, batch_size: int | None = None, **options: Any
    ) -> Any:
        """Return a text's entities; a list of such lists for a list or a column; and a generator for a generator.

        A text is a string or a list of words. One list of words on its own needs `is_split_into_words=True`, and its
        offsets refer to the words joined by spaces.

        Args:
            batch_size: The most texts to read ahead. Batches for the encoder are formed by length regardless.
            options: `threshold`, and `ignore_labels` to leave some types out.
        """
        self.model.require_types()
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        is_iterable = hasattr(inputs, "__iter__") or hasattr(inputs, "__getitem__")
        if isinstance(inputs, Mapping | bytes) or hasattr(inputs, "column_names") or not is_iterable:
            raise TypeError(
                f"Expected a text, or several, but got {type(inputs).__name__}. From a dataset, pass one column."
            )
        if isinstance(inputs, str) or (is_split_into_words and _is_words(inputs)):
            return self.run_single([inputs], {}, {}, options)[0]
        groups = _groups(inputs, batch_size or self._batch_size or _GROUP_TEXTS)
        results = (entities for group in groups for entities in self.run_single(group, {}, {}, options))
        return list(results) if hasattr(inputs, "__len__") else results

    def tag_words(self, words: Sequence[str] | Sequence[Sequence[str]], *, threshold: float | None = None) -> Any:
        """Return one IOB2 tag for each of the words; for several lists of words, a list of tags for each."""
        if isinstance(words, str):
            raise TypeError("tag_words takes a list of words. For a string, call the pipeline itself.")
        types, is_single = self.model.require_types(), _is_words(words)
        tags = []
        for group in _groups([words] if is_single else words):
            for document, spans in self.forward(self.preprocess(group)):
                kept = [Span(span.start, span.end, types[span.type_id]) for span in self._confident(spans, threshold)]
                tags.append(spans_to_tags(kept, len(document.words)))
        return tags[0] if is_single else tags

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := options.keys() - {"threshold", "ignore_labels", *_STOCK_OPTIONS}:
            raise TypeError(f"NerPipeline has no option {min(unknown)!r}.")
        return {}, {}, {name: options[name] for name in ("threshold", "ignore_labels") if options.get(name) is not None}

    def preprocess(self, texts: Sequence[Any], **_: Any) -> Any:  # type: ignore[override]
        return [Document.from_text(text) if isinstance(text, str) else Document.from_words(text) for text in texts]

    def _forward(self, documents: Any, **_: Any) -> Any:  # type: ignore[override]
        transitions = self.model.transitions()
        sentences = [sentence for document in documents for sentence in document.sentences]
        self.word_encoder.warn_of_unknown_text(sentences)
        emissions = iter(self.word_encoder(sentences, then=self.model.word_emissions))
        no_words: Tensor = transitions.start.new_zeros(0, len(transitions.start), dtype=torch.float32)
        chains = [
            document.chain(torch.cat([no_words, *itertools.islice(emissions, len(document.sentences))]), transitions)
            for document in documents
        ]
        calibration = getattr(self.model.config, "score_calibration", None)
        return [
            (document, document.word_spans(calibrated(spans, calibration)))
            for document, spans in zip(documents, decode(chains, transitions), strict=True)
        ]

    def forward(self, model_inputs: Any, **forward_params: Any) -> Any:
        # The base class would walk every list in search of tensors to move. The encoder moves its own.
        with self.device_placement(), torch.no_grad():
            return self._forward(model_inputs, **forward_params)

    def postprocess(  # type: ignore[override]
        self, tagged: Any, threshold: float | None = None, ignore_labels: Sequence[str] = (), **_: Any
    ) -> Any:
        types = self.model.require_types()
        return [
            [
                document.entity(span, types)
                for span in self._confident(spans, threshold)
                if types[span.type_id] not in ignore_labels
            ]
            for document, spans in tagged
        ]

    def _confident(self, spans: list[ScoredSpan], threshold: float | None) -> list[ScoredSpan]:
        least = self.model.config.threshold if threshold is None else _checked_threshold(threshold)
        return [span for span in spans if span.score >= least]

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *, thin: bool = False, overwrite: bool = False, **kwargs: Any
    ) -> None:
        """Save a checkpoint with its model card, whole or not at all.

        Args:
            thin: Leave out a frozen encoder and its tokenizer, and name them instead.
            overwrite: Replace files of the same names even if the folder holds no tagger.
            kwargs: `card_example`, a sentence to show in the model card.
        """
        save(self.model, save_directory, tokenizer=self.tokenizer, thin=thin, overwrite=overwrite, **kwargs)

    def push_to_hub(self, repo_id: str, *, thin: bool = False, **kwargs: Any) -> Any:
        """Upload a checkpoint with its model card. Takes `private`, `token`, `revision` and the Hub's other options."""
        return push(self.model, repo_id, tokenizer=self.tokenizer, thin=thin, **kwargs)


def _checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise ValueError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    return float(threshold)


def _is_words(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(word, str) for word in value)


def _groups(texts: Iterable[Any], most: int = _GROUP_TEXTS) -> Iterator[list[Any]]:
    group, size = [], 0
    for index, text in enumerate(texts):
        text = text.tolist() if hasattr(text, "tolist") else text
        if not isinstance(text, str) and not _is_words(text):
            raise TypeError(f"Input {index} is {type(text).__name__}, and should be a string or a list of words.")
        group.append(text)
        size += len(text) if isinstance(text, str) else sum(map(len, text))
        if len(group) >= most or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
