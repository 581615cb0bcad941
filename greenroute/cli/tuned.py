"""What the commands that tune a local model share."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

import click

from greenroute.cli.output import print_json, print_table, progress_bar

if TYPE_CHECKING:
    from greenroute.routing.types import LocalModel, Task
    from greenroute.service import Service
    from greenroute.training.judging import Scored
    from greenroute.tuning.views import Change, TaskChange

local_model_option = click.option(
    "--model", "model_name", help="An installed Ollama model.  [default: the one in use]"
)
budget_option = click.option(
    "--budget",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    help="The most cloud calls that the judge may make.",
)
# The default is just under the 15 a minute that Gemma's free tier is reported to allow.
pace_option = click.option(
    "--per-minute",
    type=click.FloatRange(0.01, 60_000),
    default=14,
    show_default=True,
    help="The judge's pace, in cloud calls.",
)


@asynccontextmanager
async def open_tuning(
    model_name: str | None, *, must_run: bool = False
) -> AsyncIterator[tuple["Service", "LocalModel"]]:
    """The service, with nothing downloaded, and the model to tune."""
    from greenroute.errors import NotFound
    from greenroute.service import open_service
    from greenroute.settings import load_settings

    settings = load_settings(setup=False, local_model=model_name)
    async with open_service(settings, wait=True) as service:
        model = service.model
        if service.local.model is None:
            if model_name or must_run:
                raise NotFound(service.local.status.detail)
            assumed = f"Going by {model.name}, taken to have {model.params_b}B parameters."
            click.echo(f"{service.local.status.detail} {assumed}", err=True)
        yield service, model


def parse_task(name: str) -> "Task":
    from greenroute.errors import BadInput
    from greenroute.routing.types import Task

    try:
        return Task(name.lower().replace("-", "_"))
    except ValueError:
        raise BadInput(f"There is no task {name!r}. Choose from: {', '.join(Task)}.") from None


def parse_tasks(names: Iterable[str]) -> list["Task"]:
    from greenroute.routing.types import Task

    return list(Task) if "all" in names else [parse_task(name) for name in names]


@contextmanager
def showing_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as progress:
        bar = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(bar, completed=done, total=total)


def print_scoring(
    model_name: str, result: "Scored", tasks: "dict[Task, TaskChange]", as_json: bool
) -> None:
    from msgspec import structs

    if as_json:
        print_json({"model": model_name} | structs.asdict(result) | {"tasks": tasks})
        return
    if result.scored:
        print_changes(model_name, tasks)
    click.echo(f"Scored {result.scored:,}, of which {result.acceptable:,} were acceptable.")
    for reason, count in result.skipped.items():
        click.echo(f"Left out {count:,}: {reason}")
    if result.stopped:
        click.echo(f"{result.stopped} Run this again to go on from here.")


def print_changes(model_name: str, tasks: "dict[Task, TaskChange]") -> None:
    print_table(
        ("Task", "Limit", "Check threshold"),
        ((task, _cell(row.limit), _cell(row.threshold)) for task, row in tasks.items()),
        title=model_name,
    )


def _cell(change: "Change") -> str:
    after = "" if change.after == change.before else f" -> {change.after:.3f}"
    return f"{change.before:.3f}{after}"
