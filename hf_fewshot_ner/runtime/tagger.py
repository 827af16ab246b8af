"""`Tagger`: strings in, entities out, from an export."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..models.checkpoint_files import CONFIG_NAME, FORMAT_VERSION, CheckpointError, saved_config
from ..models.crf_decoding import TransitionArrays
from ..models.encoder_spelling import CHAR_GRU_MODEL_TYPE
from ..models.encoder_subwords import SubwordBatcher, Window, batches_by_length
from ..models.forwarded import Forwarded
from ..models.pipeline_decoding import Decoder, by_document
from ..models.pipeline_inputs import Text, checked_threshold, decoding_options, map_texts, map_words
from ..models.text_documents import Document
from ..models.text_example import TaggedEntity
from .files import ENCODER_NAME, HEAD_NAME, export_folder
from .head_inputs import TRANSITION_NAMES, head_inputs
from .sessions import Graph
from .tokenizer import SavedTokenizer, SpellingTokenizer

# onnxruntime is at full speed on far smaller batches than PyTorch, and those stay in the processor's cache.
_TOKEN_BUDGET = 384
_EFFICIENT_TOKENS = 48


class Tagger:
    """Runs the folder that `export_onnx` writes, with the calls and the results of `NerPipeline`.

    Args:
        name_or_path: A folder, or a name on the Hub.
        threshold: The least score of an entity that is returned. Default: the saved one.
        threads: Default: `OMP_NUM_THREADS`, or one for each core.
        providers: onnxruntime's execution providers. Default: the CPU.
        revision: A branch, tag or commit on the Hub.
        token: For a private repository.

    Raises:
        OSError: If the export is missing or damaged, or this is another kind of checkpoint.
    """

    def __init__(
        self,
        name_or_path: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        threads: int | None = None,
        providers: Sequence[str] | None = None,
        revision: str | None = None,
        token: str | None = None,
    ) -> None:
        folder = export_folder(name_or_path, revision=revision, token=token)
        config: Forwarded = saved_config(folder)
        if fault := _fault(config, has_head=(folder / HEAD_NAME).is_file()):
            raise CheckpointError(f"{name_or_path}: {fault}")
        encoder_config = config["encoder_config"]
        self._batcher = SubwordBatcher(
            (SpellingTokenizer if encoder_config["model_type"] == CHAR_GRU_MODEL_TYPE else SavedTokenizer)(folder),
            encoder_config.get("max_position_embeddings", encoder_config.get("n_positions")),
            glues_compounds=config["glues_compounds"],
            marks_capitals=config["marks_capitals"],
        )
        self._encoder = Graph(folder / ENCODER_NAME, threads or _default_threads(), providers)
        self._head = Graph(folder / HEAD_NAME, 1, providers)
        one_word = self._run_encoder(self._batcher.windows([(" a",)]))
        self.decoder = Decoder.from_settings(config, TransitionArrays(*self._head(one_word, TRANSITION_NAMES)))
        if threshold is not None:
            self.decoder = replace(self.decoder, threshold=checked_threshold(threshold))
        self.sentence_digests: list[str] = config.get("sentence_digests") or []
        self._folder = folder

    @property
    def entity_types(self) -> list[str]:
        """The types that it tags."""
        return list(self.decoder.entity_types)

    def __call__(
        self,
        inputs: Text | Iterable[Text],
        *,
        is_split_into_words: bool = False,
        batch_size: int | None = None,
        **options: Forwarded,
    ) -> Forwarded:
        """Find the entities in texts of any length.

        Args:
            inputs: A text, or a list or generator of texts. A text is a string or a list of words.
            is_split_into_words: Take a list of strings as the words of one text.
            batch_size: The most texts to read ahead.
            options: `threshold`, and `ignore_labels` to leave some types out.

        Returns:
            What `NerPipeline` does.

        Raises:
            TypeError: If an input is not text, or for an unknown option.
        """
        options = decoding_options(options)

        def tag(texts: list[Text]) -> list[list[TaggedEntity]]:
            documents = [Document.read(text, self.decoder.crossed_borders) for text in texts]
            sentences = [sentence for document in documents for sentence in document.sentences]
            self._batcher.warn_of_unknown_text(sentences)
            emissions = self._batcher.map_windows(sentences, self._emissions, np.concatenate)
            return self.decoder(by_document(documents, emissions), **options)

        return map_texts(tag, inputs, is_split_into_words=is_split_into_words, batch_size=batch_size)

    def tag_words(
        self, words: Sequence[str] | Sequence[Sequence[str]], *, threshold: float | None = None
    ) -> list[str] | list[list[str]]:
        """Tag pre-split text.

        Args:
            words: A list of words, or several such lists.
            threshold: The least score of an entity. Default: the tagger's.

        Returns:
            One IOB2 tag for each word; for several lists, a list of tags for each.

        Raises:
            TypeError: If `words` is a string.
        """
        return map_words(lambda texts: self(texts, threshold=threshold), words)

    def fingerprint(self) -> str:
        """Return a digest that differs between taggers whose results may."""
        digest = hashlib.sha256(f"{self.decoder.threshold} {(self._folder / ENCODER_NAME).stat().st_size}".encode())
        for name in (CONFIG_NAME, HEAD_NAME):
            digest.update((self._folder / name).read_bytes())
        return digest.hexdigest()

    def _emissions(self, windows: list[Window]) -> list[np.ndarray]:
        """Return [words, levels, tags] for each window."""
        emitted: dict[int, np.ndarray] = {}
        lengths = [window.length for window in windows]
        for batch in batches_by_length(lengths, _TOKEN_BUDGET, efficient_tokens=_EFFICIENT_TOKENS):
            inputs = self._run_encoder([windows[index] for index in batch])
            (emissions,) = self._head(inputs, ["emissions"])
            emitted.update(zip(batch, np.split(emissions, np.flatnonzero(inputs["is_first"])[1:]), strict=True))
        return [emitted[index] for index in range(len(windows))]

    def _run_encoder(self, windows: Sequence[Window]) -> dict[str, np.ndarray]:
        inputs = self._batcher.collate(windows)
        (hidden_states,) = self._encoder(inputs)
        return head_inputs(hidden_states, inputs["word_ids"])


def _default_threads() -> int:
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return int(setting) if setting.isdecimal() else 0


def _fault(config: Forwarded, *, has_head: bool) -> str | None:
    if not config.get("onnx_encoder"):
        return "this is not an ONNX export. Make one with `hf-fewshot-ner export`."
    if config.get("format_version", 1) > FORMAT_VERSION:
        return "this export comes from a later release of hf_fewshot_ner. Upgrade the package."
    if not config.get("entity_types"):
        return "this export has no entity types yet. Adapt it, or export a tagger."
    if not has_head:
        return f"this export has no {HEAD_NAME}. To add it, load it with OnnxNerPipeline, and save it again."
    return None
