"""Tagged documents as one HTML page that needs no script and no network."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .messages import printable
from .segments import caption, segments

_GENERATOR = '<meta name="generator" content="hf_fewshot_ner">'
_HEAD = f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
{_GENERATOR}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Entities</title>
"""
_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.9 system-ui, sans-serif; max-width: 54rem; margin: 0 auto; padding: 1rem; }
header { padding-bottom: .75rem; }
header label { white-space: nowrap; margin-right: .5rem; display: inline-block; }
article { border-top: 1px solid #8884; padding: .6rem 0; content-visibility: auto; contain-intrinsic-size: auto 4rem; }
article h2 { font-size: .75rem; font-weight: normal; opacity: .7; margin: 0; overflow-wrap: anywhere; }
article p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { color: inherit; background: hsl(var(--hue) 85% 55% / .3); border-radius: .25em; padding: .1em .25em; }
article mark::after { content: attr(data-type); font-size: .65em; font-weight: 600; margin-left: .5em;
  unicode-bidi: isolate; }
"""
# Steps of the golden angle keep any number of hues apart.
_HUE_STEP = 137.5


def is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _GENERATOR.encode() in file.read(len(_HEAD))


def render_page(records: Iterable[Mapping[str, Any]], types: Sequence[str]) -> Iterator[str]:
    yield f"{_HEAD}<style>{_STYLE}"
    for index in range(len(types)):
        hidden = f"body:has(#t{index}:not(:checked)) .t{index}"
        yield f".t{index} {{ --hue: {index * _HUE_STEP % 360:.0f}; }}\n"
        yield f"{hidden} {{ background: none; padding: 0; }} {hidden}::after {{ content: none; }}\n"
    yield "</style>\n</head>\n<body>\n<header>\n"
    for index, name in enumerate(types):
        checkbox = f'<input type="checkbox" id="t{index}" checked>'
        yield f'<label>{checkbox} <mark class="t{index}">{_text(name)}</mark></label>\n'
    yield "</header>\n"
    for record in records:
        heading = f"<h2>{_text(place)}</h2>" if (place := caption(record)) else ""
        body = "".join(_segment(text, entity, types) for text, entity in segments(record))
        yield f'<article>{heading}<p dir="auto">{body}</p></article>\n'
    yield "</body>\n</html>\n"


def _segment(text: str, entity: Mapping[str, Any] | None, types: Sequence[str]) -> str:
    if entity is None:
        return _text(text)
    name, index = _text(entity["entity_group"]), types.index(entity["entity_group"])
    return f'<mark class="t{index}" data-type="{name}" title="{name}: {entity["score"]:.2f}">{_text(text)}</mark>'


def _text(value: str) -> str:
    return html.escape(printable(value.replace("\r\n", "\n")))
