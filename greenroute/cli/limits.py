from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json, print_table
from greenroute.cli.tuned import local_model_option, open_tuning, parse_task, parse_tasks

if TYPE_CHECKING:
    from greenroute.routing.types import Task
    from greenroute.tuning.views import LimitView


@click.command()
@click.option(
    "--pin",
    type=(str, click.FloatRange(0, 1)),
    multiple=True,
    metavar="TASK LIMIT",
    help="Hold a task's limit: 0 sends it all to the cloud, 1 keeps it all local.",
)
@click.option("--unpin", multiple=True, metavar="TASK", help="Let verdicts move it again.")
@click.option(
    "--reset", multiple=True, metavar="TASK", help="Go back to the shipped limit. Takes `all` too."
)
@local_model_option
@json_option
def limits(
    pin: tuple[tuple[str, float], ...],
    unpin: tuple[str, ...],
    reset: tuple[str, ...],
    model_name: str | None,
    as_json: bool,
) -> None:
    """Show each task's limit and why it moved, or pin or reset one."""
    import asyncio

    pins: dict[Task, float | None] = dict.fromkeys(parse_tasks(unpin))
    pins |= {parse_task(task): limit for task, limit in pin}
    model_name, views = asyncio.run(_apply(model_name, pins, parse_tasks(reset)))
    if as_json:
        print_json({"model": model_name, "limits": views})
        return
    print_table(
        ("Task", "Limit", "Shipped", "Up", "Down", "Scored", "Why"),
        (
            (task, f"{v.limit:.3f}", f"{v.shipped:.3f}", v.up, v.down, v.judged, v.why)
            for task, v in views.items()
        ),
        title=model_name,
    )


async def _apply(
    model_name: str | None, pins: "dict[Task, float | None]", resets: "list[Task]"
) -> "tuple[str, dict[Task, LimitView]]":
    async with open_tuning(model_name) as (service, model):
        for task in resets:
            await service.tuner.reset(model, task)
        for task, limit in pins.items():
            await service.tuner.pin(model, task, limit)
        return model.name, await service.tuner.describe(model)
