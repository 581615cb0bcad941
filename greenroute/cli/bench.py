from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from greenroute.cli.bench_speed import speed
from greenroute.cli.output import json_option, print_json, print_table
from greenroute.cli.tuned import budget_option, local_model_option, pace_option, showing_progress

if TYPE_CHECKING:
    from greenroute.benchmark.summary import Summary
    from greenroute.training.datasets import Row

FILE = click.Path(dir_okay=False, path_type=Path)
size_option = click.option(
    "--params-b",
    type=click.FloatRange(0.001, 10_000),
    help="A recorded model's billions of parameters.  [default: read from its name]",
)


@click.group(invoke_without_command=True)
@click.option("--dataset", type=FILE, help="Your own prompts, in CSV or JSON Lines (or gzipped).")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N prompts.")
@click.option("--recorded", is_flag=True, help="Replay the dataset's answers; run no model.")
@click.option("--output", type=FILE, help="The results file.  [default: in the data folder]")
@click.option("--fresh", is_flag=True, help="Start again. The earlier results are renamed.")
@click.option("--no-cloud", is_flag=True, help="Only note what would have gone to the cloud.")
@click.option("--judge", "judged", is_flag=True, help="Have the cloud judge score the rest.")
@click.option("--misses", is_flag=True, help="List the prompts routed against their label.")
@budget_option
@pace_option
@local_model_option
@size_option
@json_option
@click.pass_context
def bench(
    context: click.Context,
    /,
    dataset: Path | None,
    limit: int | None,
    recorded: bool,
    misses: bool,
    model_name: str | None,
    params_b: float | None,
    as_json: bool,
    **run_options: Any,
) -> None:
    """Run labelled prompts through the router and the local model, and report how it did.

    Known answers do the scoring, so no key is needed. An interrupted run goes on where it stopped.
    """
    if context.invoked_subcommand:
        return
    import asyncio

    from greenroute.benchmark.tables import miss_table, summary_tables
    from greenroute.training.datasets import builtin_prompts, builtin_results, read_rows

    if run_options["judged"] and run_options["no_cloud"]:
        raise click.UsageError("The judge is a cloud model, so --judge can't go with --no-cloud.")
    if recorded and any(run_options[name] for name in ("output", "fresh", "judged")):
        raise click.UsageError("--recorded runs nothing: leave out --output, --fresh and --judge.")
    rows = read_rows(dataset) if dataset else builtin_results() if recorded else builtin_prompts()
    if recorded:
        summary = _replay(rows, limit, model_name, params_b)
    else:
        name = dataset.name.partition(".")[0] if dataset else "built-in"
        summary = asyncio.run(_run(rows[:limit], name, model_name, **run_options))
    if dataset is None:
        summary.notes.append(
            "The shipped numbers were fitted partly on these prompts. "
            "`greenroute compare` gives cross-validated figures."
        )
    if as_json:
        print_json(summary)
        return
    for table in summary_tables(summary) + [miss_table(summary.labels.misses)] * misses:
        print_table(*table)
    click.echo("\n".join(summary.notes))


bench.add_command(speed)


def _replay(
    rows: "list[Row]", limit: int | None, model_name: str | None, params_b: float | None
) -> "Summary":
    from greenroute.benchmark.replay import recorded_model, replay
    from greenroute.benchmark.summary import summarise
    from greenroute.settings import load_settings
    from greenroute.training.recorded import answered_by

    rows = answered_by(rows, model_name)[:limit]
    model = recorded_model(rows, params_b)
    note = "Recorded answers, replayed with the shipped limits and thresholds."
    return summarise(replay(rows, model, load_settings()), model.name, [note])


async def _run(
    rows: "list[Row]",
    name: str,
    model_name: str | None,
    *,
    output: Path | None,
    fresh: bool,
    no_cloud: bool,
    judged: bool,
    budget: int,
    per_minute: float,
) -> "Summary":
    import re

    from msgspec import structs

    from greenroute.benchmark.runner import Runner
    from greenroute.benchmark.summary import summarise
    from greenroute.benchmark.trials import open_results
    from greenroute.service import open_service
    from greenroute.settings import load_settings
    from greenroute.training.judge import Judge

    settings = load_settings(local_model=model_name)
    if no_cloud:
        settings = structs.replace(settings, gemini_api_key=None)
    async with open_service(settings, wait=True) as service:
        if service.local.model is None:
            raise click.ClickException(
                f"{service.local.status.detail} `greenroute bench --recorded` needs no model."
            )
        judge = Judge(service, budget, per_minute) if judged else None
        model = service.model.name
        stem = re.sub(r"[^\w.-]", "-", f"{name}-{model}")
        with open_results(
            output or settings.home / "bench" / f"{stem}.jsonl", fresh=fresh
        ) as results:
            runner = Runner(service, results)
            with showing_progress(f"Running {model}") as progress:
                await runner.answer(rows, progress)
            if judge:
                with showing_progress("Judging") as progress:
                    await runner.judge(rows, judge, progress)
            if not (trials := runner.trials(rows)):
                raise click.ClickException(f"No prompt could be run. {' '.join(runner.problems)}")
            return summarise(trials, model, runner.notes(rows))
