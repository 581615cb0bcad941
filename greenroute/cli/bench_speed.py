import click

from greenroute.cli.output import json_option, print_json, print_table

# Each is a module of greenroute.benchmark.speed with a `measure` function.
_QUICK = ("calls", "proxy", "commands")
_SLOW = ("logs", "page", "soak", "real")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*_QUICK, *_SLOW]))
@json_option
def speed(parts: tuple[str, ...], as_json: bool) -> None:
    """Time GreenRoute, beside LiteLLM and Wayfinder if the `peers` extra is installed.

    By default: Python calls, requests on an instant fake back end, and cold commands. On request:
    large logs, the page, a soak with faults, and a real Ollama.
    """
    import importlib
    import tempfile
    from pathlib import Path

    from msgspec import structs

    figures = []
    with tempfile.TemporaryDirectory(prefix="greenroute-speed-") as folder:
        for part in parts or _QUICK:
            click.echo(f"Measuring: {part}", err=True)
            module = importlib.import_module(f"greenroute.benchmark.speed.{part}")
            figures += module.measure(Path(folder))
    if as_json:
        print_json([structs.asdict(f) | {"times_better": f.times_better} for f in figures])
        return
    print_table(
        ("Measure", "GreenRoute", "Peer", "Its figure", "Times better"),
        (
            (f.name, _amount(f.value, f.unit), "", "", "")
            if f.peer_value is None
            else (
                f.name,
                _amount(f.value, f.unit),
                f.peer,
                _amount(f.peer_value, f.unit),
                f"{f.times_better:.1f}",
            )
            for f in figures
        ),
    )


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
