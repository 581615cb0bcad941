import sys
from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json
from greenroute.cli.prompt import model_option, prompt_argument, read_prompt

if TYPE_CHECKING:
    from greenroute.chat import ChatRequest, Image
    from greenroute.pipeline.events import Outcome

# A terminal obeys control characters, and an answer may hold any.
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10})


@click.command()
@prompt_argument
@model_option
@json_option
def ask(words: tuple[str, ...], model: str, as_json: bool) -> None:
    """Answer a prompt, given as words, piped in, or both.

    The answer goes to standard output and the route to standard error.
    """
    import asyncio

    from greenroute.chat import ChatRequest

    outcome = asyncio.run(_answer(ChatRequest.of(read_prompt(words), model), quiet=as_json))
    images = [_save(image, f"{outcome.id}-{n}") for n, image in enumerate(outcome.answer.images)]
    if as_json:
        print_json({"answer": outcome.answer.text, "images": images} | outcome.report())
        return
    click.echo("\n".join(["", *images]))
    saved = outcome.saved.energy_wh
    lines = [
        outcome.notice,
        f"{outcome.served_by} ({outcome.model}): {outcome.decision.reason}",
        f"{outcome.seconds:.1f} s, {abs(saved):.3f} Wh {'lost' if saved < 0 else 'saved'}, "
        f"id {outcome.id}",
    ]
    click.secho("\n".join(filter(None, lines)).translate(_CONTROLS), err=True, dim=True)


async def _answer(request: "ChatRequest", *, quiet: bool) -> "Outcome":
    from contextlib import aclosing

    from greenroute.cli.status import print_messages, show_progress
    from greenroute.pipeline.events import Caller, Discarded, Done
    from greenroute.providers.protocol import Text
    from greenroute.service import open_service
    from greenroute.settings import load_settings

    print_messages()
    async with open_service(load_settings()) as service:
        await show_progress(service.local)
        # A pipe gets only the answer that stands; a terminal sees it as it comes.
        if quiet or not sys.stdout.isatty():
            outcome = await service.complete(request, Caller("cli"))
            click.echo("" if quiet else outcome.answer.text, nl=False)
            return outcome
        async with aclosing(service.run(request, Caller("cli", can_retract=False))) as events:
            async for event in events:
                if isinstance(event, Text):
                    click.echo(event.text.translate(_CONTROLS), nl=False)
                elif isinstance(event, Discarded):
                    click.secho(f"\n[{event.reason}]".translate(_CONTROLS), dim=True)
                elif isinstance(event, Done):
                    outcome = event.outcome
        return outcome


def _save(image: "Image", name: str) -> str:
    import mimetypes
    from pathlib import Path

    path = Path(name + (mimetypes.guess_extension(image.mime_type) or ""))
    path.write_bytes(image.data)
    return str(path)
