"""A comparison as one HTML file that needs nothing else."""

from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from greenroute.benchmark.charts import learning_chart, weak_answer_chart
from greenroute.benchmark.comparison import Comparison
from greenroute.benchmark.tables import disagreement_table, strategy_table
from greenroute.errors import BadInput

_MOST_DISAGREEMENTS = 200


def write_report(comparison: Comparison, source: str, path: Path) -> None:
    template = (files("greenroute.benchmark") / "data" / "report.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(template).render(
        comparison=comparison,
        source=source,
        strategies=strategy_table(comparison),
        disagreements=disagreement_table(comparison.disagreements, _MOST_DISAGREEMENTS),
        curve=b64encode(weak_answer_chart(comparison).encode()).decode(),
        learning=b64encode(learning_chart(comparison).encode()).decode(),
    )
    _write(path, page)


def write_curve(comparison: Comparison, path: Path) -> None:
    _write(path, weak_answer_chart(comparison))


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Can't write {path}: {error.strerror}.") from None
