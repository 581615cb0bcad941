from pathlib import Path
from typing import TYPE_CHECKING

import click

from greenroute.cli.bench import FILE, size_option
from greenroute.cli.output import json_option, print_json, print_table
from greenroute.cli.tuned import open_tuning

if TYPE_CHECKING:
    from greenroute.benchmark.cases import Case
    from greenroute.routing.types import LocalModel

_DISAGREEMENTS_SHOWN = 10


@click.command()
@click.option("--dataset", type=FILE, help="Benchmark results, or your own scored answers.")
@click.option("--log", "use_log", is_flag=True, help="Replay the log's thumbs and scores.")
@click.option(
    "--fit-with",
    multiple=True,
    metavar="FILE",
    help="More scored answers, only to fit to. `built-in` is the recorded benchmark.",
)
@click.option(
    "--model", "model_name", help="Whose answers to use, where there are several models'."
)
@size_option
@click.option("--report", type=FILE, help="The HTML report.  [default: in the data folder]")
@click.option("--curve", type=FILE, help="Also write the weak-answer curve here, as SVG.")
@click.option("--seed", default=0, show_default=True, help="Chooses the folds.")
@json_option
def compare(
    dataset: Path | None,
    use_log: bool,
    fit_with: tuple[str, ...],
    model_name: str | None,
    params_b: float | None,
    report: Path | None,
    curve: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Compare ways of routing on recorded answers, by default the built-in benchmark's.

    It needs no model and no key, and scores nothing on the rows that it was fitted to.
    """
    import asyncio

    from msgspec import structs

    from greenroute.benchmark.cases import cases_of_rows
    from greenroute.benchmark.comparison import compare_strategies
    from greenroute.benchmark.peers import load_peers
    from greenroute.benchmark.replay import recorded_model
    from greenroute.benchmark.report import write_curve, write_report
    from greenroute.benchmark.tables import disagreement_table, strategy_table
    from greenroute.settings import load_settings
    from greenroute.training.datasets import builtin_results, read_rows
    from greenroute.training.recorded import answered_by

    if use_log and (dataset or fit_with or params_b):
        raise click.UsageError("--log can't go with --dataset, --fit-with or --params-b.")
    settings = load_settings()
    extra = [
        row
        for name in fit_with
        for row in (builtin_results() if name == "built-in" else read_rows(name))
    ]
    if use_log:
        source = "your log"
        cases, model = asyncio.run(_from_log(model_name))
    else:
        source = dataset.name if dataset else "the built-in prompts"
        rows = answered_by(read_rows(dataset) if dataset else builtin_results(), model_name)
        extra = answered_by(extra, model_name) if extra else []
        cases, model = cases_of_rows(rows), recorded_model(rows + extra, params_b)
    comparison = compare_strategies(
        cases, model, settings, peers=load_peers(), extra=cases_of_rows(extra), seed=seed
    )
    report = report or settings.make_home() / "bench" / "comparison.html"
    write_report(comparison, source, report)
    if curve:
        write_curve(comparison, curve)
    if as_json:
        print_json(structs.asdict(comparison) | {"report": str(report)})
        return
    print_table(*strategy_table(comparison))
    if comparison.disagreements:
        print_table(*disagreement_table(comparison.disagreements, _DISAGREEMENTS_SHOWN))
    click.echo("\n".join([*comparison.notes, f"The report is {report}"]))


async def _from_log(model_name: str | None) -> "tuple[list[Case], LocalModel]":
    from greenroute.benchmark.cases import cases_of_log

    async with open_tuning(model_name) as (service, model):
        return cases_of_log(service.store, model.name), model
