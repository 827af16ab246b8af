"""Tagged documents as one HTML page that needs no script and no network."""

from collections.abc import Iterable, Iterator, Sequence

from jinja2 import Environment, PackageLoader

from ..data.corpus import Document
from ..data.segments import caption, printable, segments

TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, keep_trailing_newline=True
)
TEMPLATES.filters |= {"caption": caption, "printable": printable, "segments": segments}


def render_page(documents: Iterable[Document], types: Sequence[str]) -> Iterator[str]:
    """Stream the page, so that any number of documents fits in memory."""
    return TEMPLATES.get_template("tagged.html").generate(documents=documents, types=list(types))
