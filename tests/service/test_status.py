import asyncio

import pytest

from greenroute.cli.status import attend_setup
from greenroute.providers.status import EngineStatus

HALF_WAY = EngineStatus("downloading", "Downloading.", 5_000_000, 10_000_000)


class Engine:
    """Stays in whatever state the test puts it."""

    def __init__(self, status):
        self.status = status

    async def ready(self):
        while self.status.state == "downloading":
            await asyncio.sleep(0.01)


async def printed(capsys, text):
    said = ""
    async with asyncio.timeout(10):
        while text not in said:
            await asyncio.sleep(0.01)
            said += capsys.readouterr().err
    return said


@pytest.mark.parametrize("asks_first", [False, True])
async def test_a_download_shows_its_progress_while_it_runs(capsys, asks_first):
    engine = Engine(EngineStatus("needs_consent", "May I?") if asks_first else HALF_WAY)
    attending = asyncio.create_task(attend_setup(engine))
    if asks_first:
        await printed(capsys, "To agree")
        engine.status = HALF_WAY
    assert "5 of 10 MB" in await printed(capsys, "MB")
    engine.status = EngineStatus("ready", "Ready.")
    await attending
