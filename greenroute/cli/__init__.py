"""The command line. A command's module is loaded only when needed, so that starting is quick."""

import atexit
import gc
import importlib
from typing import Any

import click

from greenroute.errors import GreenRouteError

# Each is a module here with a click command of the same name.
COMMANDS = (
    "serve",
    "ask",
    "route",
    "doctor",
    "feedback",
    "limits",
    "retrain",
    "judge",
    "calibrate",
    "train",
    "bench",
    "compare",
    "stats",
    "export",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"greenroute.cli.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GreenRouteError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="greenroute")
def main() -> None:
    """Answer prompts on a small local model when that will do, and in the cloud otherwise."""
    # At the default threshold, a quarter of a cold start goes on collecting while importing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # and a last collection would only delay the exit
