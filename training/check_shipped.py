"""Refit the answer check's shipped profile, and report how well it holds out of sample.

python -m greenroute.training.check_shipped [--write] SCORED_FILE...
"""

import statistics
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from greenroute.errors import GreenRouteError
from greenroute.quality.check import check_answer
from greenroute.quality.profile import SHIPPED_FILE, CheckProfile
from greenroute.quality.types import AnswerCheck
from greenroute.routing.signals import read_signals
from greenroute.training.check_fit import fit_check
from greenroute.training.datasets import Row, builtin_results, read_rows
from greenroute.training.metrics import auroc, out_of_fold

_REPEATS = 5


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Replace the profile that ships in the package.")
def main(files: tuple[Path, ...], write: bool) -> None:
    """Fit on the built-in results together with FILES of scored SmolLM2 1.7B answers."""
    try:
        sets = {"built-in": builtin_results()} | {path.name: read_rows(path) for path in files}
        named = [(name, row) for name in sets for row in sets[name] if row.score and row.logprobs]
        rows = [row for _, row in named]
        repeats = [out_of_fold(rows, fit_check, _check, seed=seed) for seed in range(_REPEATS)]
    except GreenRouteError as error:
        raise click.ClickException(str(error)) from None
    for name in dict(named):
        mine = [index for index, (origin, _) in enumerate(named) if origin == name]
        own_repeats = [[checks[index] for index in mine] for checks in repeats]
        click.echo(f"{name}: {_summary([rows[index] for index in mine], own_repeats)}")
    if write:
        encoded = msgspec.json.format(msgspec.json.encode(fit_check(rows)), indent=1)
        Path(str(SHIPPED_FILE)).write_bytes(encoded + b"\n")
        click.echo(f"Wrote {SHIPPED_FILE}")


def _check(profile: CheckProfile, row: Row) -> AnswerCheck:
    request = row.request
    return check_answer(request, read_signals(request), row.local_answer, profile)


def _summary(rows: Sequence[Row], repeats: list[list[AnswerCheck]]) -> str:
    weak = [not row.acceptable for row in rows]
    areas = [auroc([check.doubt or 0.0 for check in checks], weak) for checks in repeats]
    if None in areas:
        return f"{len(rows)} answers, all of one kind"
    pairs = [pair for checks in repeats for pair in zip(checks, weak, strict=True)]
    flagged = statistics.mean(bool(check.rules) for check, is_weak in pairs if not is_weak)
    passed = [is_weak for check, is_weak in pairs if check.passed]
    return (
        f"{len(rows)} answers, {statistics.mean(weak):.0%} weak; "
        f"AUROC {statistics.mean(area or 0.0 for area in areas):.3f}; "
        f"hard rules flag {flagged:.1%} of the acceptable; "
        f"{len(passed) / len(pairs):.0%} pass, {sum(passed) / max(len(passed), 1):.0%} of them weak"
    )


if __name__ == "__main__":
    main()
