"""Write a checkpoint's README.md from its config."""

import hashlib
import json
import re
from pathlib import Path

from huggingface_hub import ModelCard, ModelCardData

from .configuration_fewshot_ner import FewShotNerConfig
from .head_registry import head_class
from .text_rules import describe_rules

_EXAMPLE = "Put your own text here."
_TRANSFORMERS_VERSIONS = "5.27 or a later 5.x"
_SEAL_START = "\n<!-- Generated card "
_MARKUP = re.compile(r"[<>&`*\[\]|\\#!~$\x00-\x1f\x7f]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
# It is here and not in a file of its own, since only Python files travel as remote code.
_TEMPLATE = """\
{%- macro row(cells) %}|{% for cell in cells %} {{ plain(cell) }} |{% endfor %}{% endmacro -%}
{%- macro header(names) %}{{ row(names) }}
{{ row(["---"] * names | length) }}{% endmacro -%}
{%- macro percent(share) %}{{ "%.1f" | format(100 * share) }}{% endmacro -%}
---
{{ card_data }}
---

# {{ plain(name) }}

{{ "A named entity tagger" if config.entity_types else "A starter to adapt to your own entity types" }}, made with \
hf_fewshot_ner: {{ plain(encoder) }}{{ " with an adapter" if config.adapter_rank }}, \
a `{{ config.head }}` head and a CRF.

## Usage

```python
from hf_fewshot_ner import {{ pipeline }}{{ ", read_examples" if not (config.entity_types or reads_names) }}

ner = {{ pipeline }}.from_pretrained({{ literal(name) }})
{%- if not config.entity_types %}
ner = ner.adapt({{ 'types=["drug", "disease"]' if reads_names else 'read_examples("labels.jsonl")' }})
{%- endif %}
print(ner({{ literal(example) }}))
```

{% if config.onnx_encoder -%}
This is an ONNX export, so it needs the package's `onnx` extra.
{%- if config.entity_types %} `hf_fewshot_ner.runtime.Tagger` runs it with no torch.{% endif %}
{%- elif thin -%}
This checkpoint is thin: it names its encoder, which is downloaded and checked on loading.
{%- else -%}
Without the package, `transformers.pipeline("token-classification", model={{ literal(name) }}, \
trust_remote_code=True)` gives the same pipeline. That code needs transformers {{ transformers }}.
{%- endif %}
{%- if config.entity_types %}
{%- set adaptation = facts.adaptation or {} %}
{%- set descriptions = config.type_descriptions or {} %}

## Entity types

{{ header(["Type", "Labelled mentions"] + (["Description"] if descriptions else [])) }}
{%- for type in config.entity_types %}
{{ row([type, (adaptation.mentions or {}).get(type, "")] + ([descriptions.get(type, "")] if descriptions else [])) }}
{%- endfor %}
{%- if config.is_nested %}

It also tags entities inside others.
{%- endif %}
{%- if rules %}

It has rules, and **this checkpoint contains their terms and patterns**, in config.json:
{% for line in rules %}
- {{ plain(line) }}
{%- endfor %}
{%- endif %}
{%- if adaptation.sentences %}

Learned from {{ adaptation.sentences }} labelled sentences, which the checkpoint does not hold.
{%- elif adaptation %}

Made with no labelled sentence.
{%- endif %}
{%- if adaptation.estimate %}

Cross-validated on them, exact-span F1 is {{ percent(adaptation.estimate.f1) }} \
(95% interval {{ percent(adaptation.estimate.f1_interval[0]) }} to {{ percent(adaptation.estimate.f1_interval[1]) }}).
{%- endif %}
{%- endif %}
{%- if facts.training %}

## Training

{{ plain(facts.training.summary) }}

{{ header(facts.training.columns) }}
{%- for cells in facts.training.rows %}
{{ row(cells) }}
{%- endfor %}
{%- endif %}
{%- if facts.data %}

## Meta-training data

{{ plain(facts.data) }}
{%- if facts.sources %}
{% for source in facts.sources %}
- {{ plain(source) }}
{%- endfor %}
{%- endif %}
{%- for split, types in (facts.types or {}).items() %}

Types in {{ plain(split) }}: {{ plain(types) }}.
{%- endfor %}
{%- if facts.scores %}

## Scores on episodes

{{ plain(facts.protocol or "") }}

{{ header(["Episodes", "Mean F1, 95% interval", "Micro F1"]) }}
{%- for episodes, score in facts.scores.items() %}
{{ row([episodes, percent(score.f1) ~ " ± " ~ percent(score.ci95), percent(score.micro_f1)]) }}
{%- endfor %}
{%- endif %}

## Meta-training settings

{{ header(["Setting", "Value"]) }}
{%- for setting in (facts.settings or {}).items() %}
{{ row(setting) }}
{%- endfor %}
{%- endif %}

"""


def render_card(config: FewShotNerConfig, name: str, *, thin: bool, example: str | None = None) -> str:
    """The card holds no sentence of the user's, unless one is passed as `example`."""
    is_on_hub = config.encoder_name and not Path(config.encoder_name).is_absolute()
    if config.has_char_gru:
        encoder = "a character-CNN BiGRU"
    elif is_on_hub:
        encoder = str(config.encoder_name)
    else:
        encoder = f"a local {config.encoder_settings.model_type} encoder"
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["hf-fewshot-ner", "ner", "few-shot", "crf"],
        base_model=config.encoder_name if is_on_hub else None,
        license=config.facts.get("license"),
    )
    card = ModelCard.from_template(
        metadata,
        template_str=_TEMPLATE,
        config=config,
        facts=config.facts,
        name=name,
        encoder=encoder,
        pipeline="OnnxNerPipeline" if config.onnx_encoder else "NerPipeline",
        reads_names=head_class(config.head).reads_names,
        rules=list(describe_rules(config.rules or {})),
        transformers=_TRANSFORMERS_VERSIONS,
        thin=thin,
        example=example or _EXAMPLE,
        plain=_plain,
        literal=_literal,
    )
    return f"{card}{_seal(str(card))}"


def is_as_rendered(card: str) -> bool:
    """Whether nobody has edited this card, so that a new one may replace it."""
    body, mark, _ = card.replace("\r\n", "\n").rpartition(_SEAL_START)
    return bool(mark) and card.replace("\r\n", "\n") == body + _seal(body)


def _seal(body: str) -> str:
    digest = hashlib.sha256(body.encode("utf-8", "replace")).hexdigest()[:12]
    return f"{_SEAL_START}{digest}. Once you edit this card, saving again leaves it alone. -->\n"


def _plain(value: object) -> str:
    """Escape a value, so that Markdown and HTML show it as the text that it is."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", str(value))


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("`", "\\x60")
