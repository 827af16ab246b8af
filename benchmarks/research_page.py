"""Write research.md, from the saved results and the text in research.md.jinja."""

from pathlib import Path

import comparison_report
import jinja2
import rdaner_tables
import yaml
from common import RESULTS, Results

FOLDER = Path(__file__).parent
PAGE = FOLDER / "research.md"


def render() -> str:
    grid = yaml.safe_load((FOLDER / "comparison.yaml").read_text("utf-8"))
    rdaner = Results(RESULTS / "rdaner.json").read()
    text = (FOLDER / "research.md.jinja").read_text("utf-8")
    return jinja2.Template(text, undefined=jinja2.StrictUndefined, keep_trailing_newline=True).render(
        comparison=comparison_report.tables(grid, RESULTS / "comparison"),
        threshold_sweep=rdaner_tables.sweep_table(rdaner),
    )


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
