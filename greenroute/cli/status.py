"""Telling a person at the terminal how the local model's set-up is going."""

import asyncio
import logging
import sys
import threading

import click

from greenroute.providers.engine import LocalEngine


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar swaps the stream to keep itself below.
        print(self.format(record), file=sys.stderr, flush=True)


def print_messages() -> None:
    logger = logging.getLogger("greenroute")
    logger.handlers = [_ToStandardError()]
    logger.setLevel(logging.INFO)


async def attend_setup(engine: LocalEngine) -> None:
    """Show a set-up's progress, and ask first if its download needs agreement."""
    await show_progress(engine)
    if engine.status.state != "needs_consent":
        return
    _ask_consent(engine)
    while engine.status.state == "needs_consent":
        await asyncio.sleep(0.2)
    await show_progress(engine)


def _ask_consent(engine: LocalEngine) -> None:
    """Ask whoever is at the terminal. The page asks too."""
    if not sys.stdin.isatty():
        click.echo("To agree, open the web app or send POST /v1/setup.", err=True)
        return
    loop = asyncio.get_running_loop()

    def listen() -> None:
        # Unbuffered, so that a thread still waiting here holds no lock when Python exits.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            if terminal.readline().strip().lower() in (b"y", b"yes"):
                loop.call_soon_threadsafe(engine.consent)

    click.echo("Download now? [y/N]", err=True)
    threading.Thread(target=listen, daemon=True).start()


async def show_progress(engine: LocalEngine) -> None:
    """Wait until the engine has settled, with a bar for any download."""
    settled = asyncio.ensure_future(engine.ready())
    while not (settled.done() or engine.status.total_bytes):
        await asyncio.wait([settled], timeout=0.2)
    if settled.done():
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        bar = progress.add_task("")
        while not settled.done():
            done, total = engine.status.done_bytes, engine.status.total_bytes
            progress.update(bar, completed=done, total=total, visible=bool(total))
            if total and not console.is_terminal:
                console.print(f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB", highlight=False)
            await asyncio.wait([settled], timeout=0.2 if console.is_terminal else 10)
