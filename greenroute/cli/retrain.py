from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json
from greenroute.cli.tuned import local_model_option, open_tuning, print_changes

if TYPE_CHECKING:
    from greenroute.tuning.views import Retrained


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--undo", is_flag=True, help="Go back to before the last retrain.")
@local_model_option
@json_option
def retrain(dry_run: bool, undo: bool, model_name: str | None, as_json: bool) -> None:
    """Rebuild the limits and the answer check's thresholds from the log's verdicts."""
    import asyncio

    result = asyncio.run(_retrain(model_name, dry_run, undo))
    if as_json:
        print_json(result)
        return
    print_changes(result.model, result.tasks)
    count = result.evidence
    basis = f"rest on {count:,} verdict{'s' * (count > 1)}" if count else "are the shipped ones"
    ending = "They are in force now." if result.applied else "A dry run: nothing was changed."
    click.echo(f"The thresholds {basis}. {ending}")


async def _retrain(model_name: str | None, dry_run: bool, undo: bool) -> "Retrained":
    async with open_tuning(model_name) as (service, model):
        return await (service.tuner.undo if undo else service.tuner.retrain)(model, dry_run)
