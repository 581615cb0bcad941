"""`greenroute stats`"""

from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json, print_table

if TYPE_CHECKING:
    from greenroute.routing.types import Task
    from greenroute.store.records import Stats, Totals

_MEASURES = (("Energy", "energy_wh", "Wh"), ("Water", "water_ml", "mL"), ("CO2e", "co2_g", "g"))


@click.command()
@click.option("--days", type=click.IntRange(1, 36500), help="Only the last so many days (UTC).")
@json_option
def stats(days: int | None, as_json: bool) -> None:
    """Show how much stayed local, and what that saved or cost."""
    from msgspec.structs import asdict

    from greenroute.settings import load_settings
    from greenroute.store import Store

    with Store(load_settings()) as store:
        totals, tasks = store.stats(days), store.ledger.by_task(days)
    if as_json:
        print_json(asdict(totals) | {"tasks": tasks})
        return
    if totals.requests:
        _print_requests(totals, tasks)
        _print_footprint(totals)
    else:
        click.echo("No requests in that period." if days else "No requests yet.")
    if (apps := totals.background).requests:
        click.echo(
            f"Not counted above: apps' background calls, {apps.requests:,} in all "
            f"({apps.local:,} local), which spent {_amount(apps.spent.energy_wh)} Wh."
        )


def _print_requests(totals: "Stats", tasks: "dict[Task, Totals]") -> None:
    busiest = sorted(tasks.items(), key=lambda item: -item[1].requests)
    print_table(
        ("Task", "Requests", "Local", "Cloud", "Of those, retried", "Unanswered"),
        (
            (
                name,
                f"{t.requests:,}",
                f"{t.local:,} ({t.local / t.requests:.0%})",
                f"{t.cloud:,}",
                f"{t.retried:,}",
                f"{t.unanswered:,}",
            )
            for name, t in [*busiest, ("all", totals)]
        ),
    )


def _print_footprint(totals: "Stats") -> None:
    rows = []
    for name, field, unit in _MEASURES:
        amounts = [getattr(f, field) for f in (totals.spent, totals.baseline, totals.saved)]
        _, baseline, saved = amounts
        share = f"{abs(saved) / baseline:.0%} {'more' if saved < 0 else 'less'}" if baseline else ""
        rows.append((name, *(f"{_amount(amount)} {unit}" for amount in amounts), share))
    print_table(("", "Spent", "All-cloud", "Saved", "Against all-cloud"), rows)
    click.echo("Cloud figures are estimates.")
    if totals.break_even_watts is not None:
        watts = totals.local_spent.energy_wh * 3600 / totals.local_seconds
        measured = totals.measured_seconds / totals.local_seconds
        how = f"measured for {measured:.0%} of the time" if measured else "estimated"
        click.echo(
            f"Local work drew {watts:,.0f} W ({how}); "
            f"it saves energy below {totals.break_even_watts:,.0f} W."
        )
    click.echo(f"Thumbs: {totals.thumbs.up:,} up, {totals.thumbs.down:,} down.")


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
