from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json, print_table
from greenroute.cli.prompt import model_option, prompt_argument, read_prompt

if TYPE_CHECKING:
    from greenroute.routing.types import Decision


@click.command()
@prompt_argument
@model_option
@json_option
def route(words: tuple[str, ...], model: str, as_json: bool) -> None:
    """Say where a prompt would go and why, without calling a model."""
    import asyncio

    decision = asyncio.run(_decide(read_prompt(words), model))
    if as_json:
        print_json(decision)
        return
    click.echo(f"{decision.route}: {decision.reason}")
    print_table(
        ("Check", "Result", "Value", "Threshold"),
        (
            (
                check.id,
                "pass" if check.passed else "FAIL",
                *map(_cell, (check.value, check.threshold)),
            )
            for check in decision.checks
        ),
    )
    parts = ", ".join(f"{part.name} {part.value:+.2f}" for part in decision.parts)
    click.echo(f"Complexity by the {decision.scorer} scorer: {parts}")


async def _decide(prompt: str, model: str) -> "Decision":
    from greenroute.chat import ChatRequest
    from greenroute.pipeline.events import Caller
    from greenroute.service import open_service
    from greenroute.settings import load_settings

    async with open_service(load_settings(setup=False), wait=True) as service:
        return (await service.plan(ChatRequest.of(prompt, model), Caller("cli"))).decision


def _cell(value: float | str | None) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else f"{round(value, 2):,}"
