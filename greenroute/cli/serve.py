import click


@click.command()
@click.option("--host", help="Address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="Port.  [default: 8458]")
@click.option("--no-setup", is_flag=True, help="Download nothing.")
@click.option("--workers", type=click.IntRange(1, 64), default=1, help="Server processes.")
def serve(host: str | None, port: int | None, no_setup: bool, workers: int) -> None:
    """Start the web chat and the API."""
    from contextlib import suppress

    from msgspec import structs

    from greenroute.cli import server
    from greenroute.settings import load_settings

    settings = load_settings(host=host, port=port, setup=False if no_setup else None)
    with server.listen(settings) as listener, suppress(KeyboardInterrupt):
        server.run(structs.replace(settings, port=listener.getsockname()[1]), listener, workers)
