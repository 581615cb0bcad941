import click

from greenroute.cli.output import json_option, print_json

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Name what is missing, and the fix. Exits with 1 if there is a problem."""
    import asyncio

    from greenroute.diagnosis import diagnose

    findings = asyncio.run(diagnose())
    well = all(finding.status != "problem" for finding in findings)
    if as_json:
        print_json({"ok": well, "findings": findings})
    else:
        for finding in findings:
            status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
            click.echo(f"{status} {finding.name:12} {finding.detail}")
    click.get_current_context().exit(0 if well else 1)
