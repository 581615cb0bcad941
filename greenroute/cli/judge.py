from pathlib import Path

import click

from greenroute.cli.output import json_option
from greenroute.cli.tuned import (
    budget_option,
    local_model_option,
    open_tuning,
    pace_option,
    print_scoring,
    showing_progress,
)


@click.command()
@click.option(
    "--import",
    "scores",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read scores from CSV or JSON Lines (columns id and score), and call no judge.",
)
@budget_option
@pace_option
@local_model_option
@json_option
def judge(
    scores: Path | None, budget: int, per_minute: float, model_name: str | None, as_json: bool
) -> None:
    """Have a cloud model score logged local answers from 1 to 5, newest first.

    This sends those conversations to Gemini, except any that were local-only or private.
    """
    import asyncio

    from greenroute.training.judge import Judge
    from greenroute.training.judging import judge_log
    from greenroute.training.scores import import_scores

    async def run() -> None:
        async with open_tuning(model_name) as (service, model):
            changes = service.tuner.watch(model)
            if scores:
                result = await asyncio.to_thread(import_scores, service.store, scores)
            else:
                scorer = Judge(service, budget, per_minute)
                with showing_progress(f"Judging with {service.settings.judge_model}") as progress:
                    result = await judge_log(service, model, scorer, budget, progress)
            if not (as_json or result.scored or result.skipped or result.stopped):
                click.echo(
                    f"No logged answer of {model.name} is waiting for the judge, which leaves out "
                    "those that have a verdict, were local-only or private, or have no stored text."
                )
                return
            print_scoring(model.name, result, await changes(), as_json)
            if result.scored and not as_json:
                click.echo("`greenroute retrain` fits the check's thresholds to the new scores.")

    asyncio.run(run())
