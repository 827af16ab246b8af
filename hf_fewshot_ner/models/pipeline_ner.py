"""`NerPipeline`: strings in, entities out."""

import copy
import os
from collections.abc import Iterable, Sequence
from typing import Self

import torch
from huggingface_hub import CommitInfo
from transformers import Pipeline, PreTrainedTokenizerBase

from .checkpoint_assembly import encoders_tokenizer, load_checkpoint
from .checkpoint_hub import push
from .checkpoint_saving import save
from .encoder_loading import HubOptions, has_vocabulary, hub_options
from .encoder_words import WordEncoder
from .forwarded import Forwarded
from .modeling_fewshot_ner import FewShotNerForTokenClassification
from .pipeline_adaptation import adapt_model
from .pipeline_decoding import Decoder, Emitted, by_document
from .pipeline_inputs import Text, checked_threshold, decoding_options, map_texts, map_words
from .text_documents import Document
from .text_example import ExampleLike, TaggedEntity
from .text_task import Task
from .text_types import Types


class NerPipeline(Pipeline):
    """Tags text of any length with a CRF, and adapts to new entity types.

    Args:
        model: A `FewShotNerForTokenClassification`. `from_pretrained` loads one with its tokenizer.
        tokenizer: Default: that of the encoder which the model names.
        precision: The encoder's: "fp32", "bf16", "fp16", or "auto" for bf16 where the hardware has it.
        threshold: The least score of an entity that is returned. It is saved with the tagger.
        kwargs: The options of transformers' `Pipeline`, such as `device`.

    Raises:
        TypeError: If the model is of another kind.
        ValueError: For an unknown precision, or a threshold outside 0 to 1.
    """

    _load_tokenizer = None  # a thin checkpoint has none of its own
    _load_processor = _load_image_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_video_processor = False  # type: ignore[assignment]
    model: FewShotNerForTokenClassification
    tokenizer: PreTrainedTokenizerBase  # type: ignore[assignment]

    def __init__(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase | None = None,
        *,
        precision: str = "auto",
        threshold: float | None = None,
        **kwargs: Forwarded,
    ) -> None:
        if not hasattr(model, "word_emissions"):
            raise TypeError(
                f"NerPipeline needs a model of hf_fewshot_ner, not {type(model).__name__}. "
                "Use NerPipeline.from_pretrained."
            )
        if tokenizer is None or not has_vocabulary(tokenizer):
            tokenizer = encoders_tokenizer(model.config, {})
        if threshold is not None:
            model = model.derive(threshold=checked_threshold(threshold))
        kwargs.pop("local_files_only", None)
        if isinstance(kwargs.get("device"), torch.device):
            model.to(kwargs["device"])  # in a process group, the base class leaves the model where it is
        kwargs.setdefault("task", "token-classification")
        super().__init__(model=model.eval(), tokenizer=tokenizer, **kwargs)  # type: ignore[arg-type]
        if not hasattr(model, "hf_device_map"):
            model.to(self.device)  # the base class looks at the encoder alone, which another tagger may have moved
        self.word_encoder = WordEncoder(model, tokenizer, precision=precision)
        self.hub_options: HubOptions = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"hub_options": {}}  # they may hold a token

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str] | None = None,
        *,
        device: int | str | torch.device | None = None,
        precision: str = "auto",
        threshold: float | None = None,
        encoder_name: str | None = None,
        **kwargs: Forwarded,
    ) -> Self:
        """Load a starter, a tagger, or a bare Hub encoder under an untrained head.

        Args:
            pretrained_model_name_or_path: "starter" (the default), "starter-small", "starter-multilingual", a folder,
                or a name on the Hub.
            device: Default: a GPU if there is one.
            precision: The encoder's, as in the constructor.
            threshold: The least score of an entity that is returned. Default: the saved one.
            encoder_name: Where a thin checkpoint's encoder is, if it has moved.
            kwargs: The Hub's options, such as `revision`, `token`, `cache_dir` and `local_files_only`; `dtype` and
                `attn_implementation`; and fields of the config.

        Returns:
            The pipeline.

        Raises:
            OSError: If the checkpoint or its encoder is missing or damaged.
            TypeError: For an unknown option.
        """
        model, tokenizer = load_checkpoint(
            pretrained_model_name_or_path, encoder_name=encoder_name, _device=device, **kwargs
        )
        pipeline = cls(model, tokenizer, device=device, precision=precision, threshold=threshold)
        pipeline.hub_options = hub_options(kwargs)
        return pipeline

    @property
    def entity_types(self) -> list[str]:
        """The types that it tags; none in a starter."""
        return list(self.model.config.entity_types or ())

    @property
    def sentence_digests(self) -> list[str]:
        """Short hashes of the sentences that it learned from, to notice them in a test set."""
        return self.model.config.sentence_digests or []

    def derive(self, model: FewShotNerForTokenClassification | None = None, *, remembers: bool | None = None) -> Self:
        """Return a pipeline with this one's tokenizer, device and options. This one is unchanged.

        Args:
            model: Its model, as `model.derive` or `model.with_context` gives it. Default: this one's.
            remembers: Whether it, and the taggers adapted from it, keep every sentence's features and share them.
                Default: as this one does.

        Returns:
            The new pipeline.
        """
        derived = copy.copy(self)
        derived.hub_options = self.hub_options
        derived.model = model or self.model
        if derived.model.encoder is not self.model.encoder:
            derived.word_encoder = WordEncoder(derived.model, self.tokenizer, precision=self.word_encoder.precision)
        if remembers:
            derived.word_encoder = derived.word_encoder.remembering()
        elif remembers is not None:
            derived.word_encoder = derived.word_encoder.forgetting()
        return derived

    def adapt(
        self, examples: Iterable[ExampleLike] = (), *, types: Types | None = None, steps: int | None = None
    ) -> Self:
        """Make a tagger from examples, from type names, or from both. It starts afresh from θ every time.

        Args:
            examples: From `read_examples`, or records with `text` and `entities`, or with `tokens` and `ner_tags`.
            types: Names, or a mapping that gives each name nothing, a one-line description, or a mapping with any of
                `description`, `terms` (a list or a file), `pattern` and `only`. They join the examples' types.
            steps: The most steps to take on the context, if not the checkpoint's default.

        Returns:
            A new tagger, which shares this one's weights.

        Raises:
            ValueError: If there is no type, or this checkpoint's head cannot take the task.
            TypeError: If an example has an unknown form.
        """
        task = Task.from_input(examples, types)
        self.word_encoder.warn_of_unknown_text([sentence.encoder_words for sentence in task.sentences])
        return self.derive(adapt_model(self.model, self.word_encoder, task, steps=steps))

    def __call__(  # type: ignore[override]
        self,
        inputs: Text | Iterable[Text],
        *,
        is_split_into_words: bool = False,
        batch_size: int | None = None,
        **options: Forwarded,
    ) -> Forwarded:
        """Find the entities in texts of any length.

        Args:
            inputs: A text, or a list, column or generator of texts. A text is a string or a list of words, and the
                offsets of a list refer to its words joined by spaces.
            is_split_into_words: Take a list of strings as the words of one text.
            batch_size: The most texts to read ahead. Batches for the encoder are formed by length regardless.
            options: `threshold`, and `ignore_labels` to leave some types out.

        Returns:
            For a text, a list of entities with `entity_group`, `word`, `start`, `end` and `score`, and `rule` if a
            term or a pattern found it. For a list or a column, a list of such lists. For a generator, a generator.

        Raises:
            ValueError: If this is a starter, which has no types yet.
            TypeError: If an input is not text, or for an unknown option.
        """
        self.model.require_types()
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        return map_texts(
            lambda texts: self.run_single(texts, {}, {}, options),
            inputs,
            is_split_into_words=is_split_into_words,
            batch_size=batch_size or self._batch_size,
        )

    def tag_words(
        self, words: Sequence[str] | Sequence[Sequence[str]], *, threshold: float | None = None
    ) -> list[str] | list[list[str]]:
        """Tag pre-split text.

        Args:
            words: A list of words, or several such lists.
            threshold: The least score of an entity. Default: the tagger's.

        Returns:
            One IOB2 tag for each word, of the outermost entities; for several lists, a list of tags for each.

        Raises:
            TypeError: If `words` is a string.
        """
        return map_words(lambda texts: self(texts, threshold=threshold), words)

    def _sanitize_parameters(self, **options: Forwarded) -> tuple[Forwarded, Forwarded, Forwarded]:
        return {}, {}, decoding_options(options)

    def preprocess(self, texts: Sequence[Text], **_: object) -> list[Document]:  # type: ignore[override]
        return [Document.read(text, self.model.config.crossed_borders) for text in texts]

    def _forward(self, documents: list[Document], **_: object) -> list[Emitted]:  # type: ignore[override]
        sentences = [sentence for document in documents for sentence in document.sentences]
        self.word_encoder.warn_of_unknown_text(sentences)
        emissions = self.word_encoder(sentences, then=self._emissions_on_cpu)
        return by_document(documents, (sentence.numpy() for sentence in emissions))

    def _emissions_on_cpu(self, features: torch.Tensor, counts: list[int]) -> torch.Tensor:
        emissions = self.model.level_emissions(features, counts).cpu()
        return emissions.to(torch.promote_types(emissions.dtype, torch.float32))

    def forward(self, model_inputs: list[Document], **forward_params: object) -> list[Emitted]:
        # The base class would walk every list in search of tensors to move. The encoder moves its own.
        with self.device_placement(), torch.no_grad():
            return self._forward(model_inputs, **forward_params)

    def postprocess(  # type: ignore[override]
        self, emitted: list[Emitted], threshold: float | None = None, ignore_labels: Sequence[str] = (), **_: object
    ) -> list[list[TaggedEntity]]:
        return self.decoder(emitted, threshold, ignore_labels)

    @property
    def decoder(self) -> Decoder:
        """What turns the model's emissions into entities."""
        return Decoder.from_settings(vars(self.model.config), self.model.transitions().numpy())

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        *,
        thin: bool = False,
        overwrite: bool = False,
        **kwargs: Forwarded,
    ) -> None:
        """Save a checkpoint with its model card, whole or not at all.

        Args:
            save_directory: A folder. Files in it that are not part of a checkpoint stay.
            thin: Leave out the encoder and its tokenizer, and name them instead.
            overwrite: Replace files of the same names even if the folder holds no tagger.
            kwargs: `card_example`, a sentence to show in the model card.

        Raises:
            OSError: If other work would be replaced, or the folder cannot be written.
            ValueError: With `thin`, if the encoder's own weights were trained.
        """
        save(self.model, save_directory, tokenizer=self.tokenizer, thin=thin, overwrite=overwrite, **kwargs)

    def push_to_hub(self, repo_id: str, *, thin: bool = False, **kwargs: Forwarded) -> CommitInfo:
        """Upload a checkpoint with its model card, in one commit.

        Args:
            repo_id: Such as "me/my-tagger". It is created if need be.
            thin: As in `save_pretrained`.
            kwargs: `private`, `token`, `revision`, `create_pr`, `commit_message`, `commit_description`, `card_example`.

        Returns:
            The commit.

        Raises:
            OSError: If there is no token, or the upload fails.
        """
        return push(self.model, repo_id, tokenizer=self.tokenizer, thin=thin, **kwargs)
