from pathlib import Path

import click

from greenroute.cli.output import json_option
from greenroute.cli.tuned import (
    budget_option,
    local_model_option,
    open_tuning,
    pace_option,
    parse_tasks,
    print_scoring,
    showing_progress,
)


@click.command()
@click.option("--task", "task_names", multiple=True, metavar="TASK", help="Only these tasks.")
@click.option("--sample", type=click.IntRange(0), help="Only this many prompts, across the tasks.")
@click.option(
    "--dataset",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Your own prompts, in CSV or JSON Lines, in place of the built-in ones.",
)
@click.option(
    "--judge", "judged", is_flag=True, help="Send prompts with no known answer to the cloud judge."
)
@click.option(
    "--logged",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also run the last N prompts that went to the cloud. Needs --judge.",
)
@budget_option
@pace_option
@local_model_option
@json_option
def calibrate(
    task_names: tuple[str, ...],
    sample: int | None,
    dataset: Path | None,
    judged: bool,
    logged: int,
    budget: int,
    per_minute: float,
    model_name: str | None,
    as_json: bool,
) -> None:
    """Fit limits and thresholds to your local model, by running prompts through it.

    Known answers do the scoring, so no key is needed. An interrupted run goes on where it stopped.
    """
    import asyncio

    from greenroute.training.calibration import Calibration, choose_trials, logged_trials
    from greenroute.training.datasets import builtin_prompts, read_rows
    from greenroute.training.judge import Judge

    if logged and not judged:
        raise click.UsageError("Logged prompts have no known answers, so --logged needs --judge.")
    # A request of either kind fails an earlier check, whatever its limit.
    tasks = set(parse_tasks(task_names or ["all"])) - {"image", "unknown"}
    if not tasks:
        raise click.UsageError("Such requests always go to the cloud: there is nothing to fit.")
    rows = read_rows(dataset) if dataset else builtin_prompts()
    trials = choose_trials(rows, tasks, judged=judged, sample=sample)

    async def run() -> None:
        async with open_tuning(model_name, must_run=True) as (service, model):
            judge = Judge(service, budget, per_minute) if judged else None
            trials.extend(logged_trials(service.store, tasks, logged))
            if not trials:
                fix = "" if judged else " with a known answer. Add --judge to score the others"
                raise click.ClickException(f"There is no prompt to run{fix}.")
            changes = service.tuner.watch(model)
            calibration = Calibration(service, model, judge)
            with showing_progress(f"Calibrating {model.name}") as progress:
                result = await calibration.run(trials, progress)
            if not result.scored:
                cause = result.stopped or " ".join(result.skipped)
                raise click.ClickException(f"No answer could be scored. {cause}")
            await calibration.fit()
            print_scoring(model.name, result, await changes(), as_json)

    asyncio.run(run())
