"""Refit the shipped limits and learned scorer, and report how well they hold out of sample.

python -m greenroute.training.shipped_routing [--write] SCORED_FILE...
"""

from pathlib import Path
from statistics import mean

import click
import msgspec

from greenroute.errors import GreenRouteError
from greenroute.routing.limits import MEASURED_PARAMS_B, OFFSETS_FILE, baseline_limit
from greenroute.routing.scorers import SCORER_FILE, save_learned
from greenroute.routing.shipped import DATA
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Task
from greenroute.training.datasets import Row, builtin_results, read_rows
from greenroute.training.scorer_fit import (
    design,
    examples_of,
    fit_example_limits,
    regress,
    scorer_from,
)
from greenroute.training.scorer_report import cross_validate

_REPEATS = 5


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Replace the numbers that ship in the package.")
def main(files: tuple[Path, ...], write: bool) -> None:
    """Fit on the built-in results together with FILES of scored SmolLM2 1.7B answers."""
    try:
        sets = {"built-in": builtin_results()} | {path.name: read_rows(path) for path in files}
        for name, rows in sets.items():
            click.echo(f"{name}: {_summary(rows)}")
        if write:
            _write([row for rows in sets.values() for row in rows])
            click.echo(f"Wrote the limits and the scorer in {DATA}")
    except GreenRouteError as error:
        raise click.ClickException(str(error)) from None


def _write(rows: list[Row]) -> None:
    examples = examples_of(rows)
    limits, baseline = fit_example_limits(examples), baseline_limit(MEASURED_PARAMS_B)
    offsets = {task: round(limit - baseline, 3) for task, limit in limits.items()}
    OFFSETS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(offsets)) + b"\n")
    weights = regress(*design(examples), MEASURED_PARAMS_B)
    save_learned(scorer_from(weights, limits), DATA / SCORER_FILE)


def _summary(rows: list[Row]) -> str:
    tasks = [read_signals(row.request).task for row in rows]
    right = mean(task == row.task for task, row in zip(tasks, rows, strict=True))
    examples = examples_of(rows)
    repeats = [cross_validate(examples, MEASURED_PARAMS_B, seed) for seed in range(_REPEATS)]
    areas = (f"{name} {mean(r[name].auroc for r in repeats):.3f}" for name in repeats[0])
    return (
        f"{len(rows)} prompts; task right {right:.0%}, unknown "
        f"{tasks.count(Task.UNKNOWN) / len(rows):.0%}; AUROC {', '.join(areas)}"
    )


if __name__ == "__main__":
    main()
