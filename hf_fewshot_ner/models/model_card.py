"""Write a checkpoint's README.md from its config."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

_EXAMPLE = "Put your own text here."


def render_card(config: Any, name: str, *, thin: bool, example: str | None = None) -> str:
    """The card holds no sentence of the user's, unless one is passed as `example`."""
    facts = config.card or {}
    is_on_hub = config.encoder_name and not Path(config.encoder_name).is_absolute()
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["hf-fewshot-ner", "ner", "few-shot", "crf"],
        base_model=config.encoder_name if is_on_hub else None,
        license=facts.get("license"),
    )
    encoder = (
        "a character-CNN BiGRU"
        if config.has_char_gru
        else _plain(config.encoder_name if is_on_hub else f"a local {config.encoder_config.model_type} encoder")
    )
    state = "A named entity tagger" if config.entity_types else "A checkpoint to adapt to your own entity types"
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        f"# {_plain(name)}",
        f"{state}, made with hf_fewshot_ner: {encoder}{' (frozen)' * config.freeze_encoder}, "
        f"a `{config.head}` head and a CRF.",
        "## Usage",
        _usage(config, name, thin, example or _EXAMPLE),
        *_adaptation(config.entity_types, facts.get("adaptation", {})),
        *_stages(facts.get("training", {})),
        *_meta_training(facts),
    ]
    return "\n\n".join(sections) + "\n"


def _plain(value: object) -> str:
    """Escape a value, so that Markdown and HTML show it as the text that it is."""
    return re.sub(
        r"[<>&`*\[\]|\\#!~$\x00-\x1f\x7f]|(?<![^\W_])_|_(?![^\W_])|:(?=//)",
        lambda match: f"&#{ord(match[0])};",
        str(value),
    )


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("`", "\\x60")


def _table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> str:
        return _plain(", ".join(map(str, value)) if isinstance(value, list) else value)

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def _usage(config: Any, name: str, thin: bool, example: str) -> str:
    pipeline = "OnnxNerPipeline" if config.onnx_encoder else "NerPipeline"
    lines = [f"from hf_fewshot_ner import {pipeline}" + ", read_examples" * (not config.entity_types), ""]
    lines.append(f"ner = {pipeline}.from_pretrained({_literal(name)})")
    if not config.entity_types:
        lines.append('ner = ner.adapt(read_examples("labels.jsonl"))')
    code = "\n".join(["```python", *lines, f"print(ner({_literal(example)}))", "```"])
    if config.onnx_encoder:
        return f"{code}\n\nThe encoder is an ONNX graph, so this needs the package's `onnx` extra."
    if thin:
        return f"{code}\n\nThis checkpoint is thin: it names its encoder, which is downloaded and checked on loading."
    remote = f'transformers.pipeline("token-classification", model={_literal(name)}, trust_remote_code=True)'
    return f"{code}\n\nWithout the package, `{remote}` gives the same pipeline."


def _adaptation(types: list[str] | None, facts: Mapping[str, Any]) -> list[str]:
    if not types:
        return []
    mentions = facts.get("mentions", {})
    sections = [
        "## Entity types",
        _table(["Type", "Labelled mentions"], ([name, mentions.get(name, "")] for name in types)),
    ]
    if "sentences" in facts:
        sections.append(f"Learned from {facts['sentences']} labelled sentences, which the checkpoint does not hold.")
    if estimate := facts.get("estimate"):
        low, high = estimate["f1_interval"]
        sections.append(
            "Cross-validated on them, "
            f"exact-span F1 is {100 * estimate['f1']:.1f} (95% interval {100 * low:.1f} to {100 * high:.1f})."
        )
    return sections


def _stages(facts: Mapping[str, Any]) -> list[str]:
    return ["## Training", _plain(facts["summary"]), _table(facts["columns"], facts["rows"])] if facts else []


def _meta_training(facts: Mapping[str, Any]) -> list[str]:
    if "data" not in facts:
        return []
    sections = ["## Meta-training data", _plain(facts["data"])]
    sections += [
        f"Types in {_plain(split)}: {_plain(', '.join(types))}." for split, types in facts.get("types", {}).items()
    ]
    if scores := facts.get("scores"):
        rows = (
            [name, f"{100 * score['f1']:.1f} ± {100 * score['ci95']:.1f}", f"{100 * score['micro_f1']:.1f}"]
            for name, score in scores.items()
        )
        sections += [
            "## Scores on episodes",
            _plain(facts.get("protocol", "")),
            _table(["Episodes", "Mean F1, 95% interval", "Micro F1"], rows),
        ]
    return [*sections, "## Meta-training settings", _table(["Setting", "Value"], facts.get("settings", {}).items())]
