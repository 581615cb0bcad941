import hashlib
import random
import shutil
from types import SimpleNamespace

import pytest
from aiohttp import web
from huggingface_hub import constants

from greenroute.errors import SetupError
from greenroute.providers import download as downloading
from greenroute.providers.download import RemoteFile, download
from tests.fakes.scripted import ScriptedServer

DATA = random.Random(0).randbytes(300_000)
DIGEST = hashlib.sha256(DATA).hexdigest()


class FakeHub(ScriptedServer):
    """Every file is `data`. Each reply is cut off after `most` bytes."""

    data = DATA
    most = len(DATA)
    ranges = True

    def routes(self):
        return [web.get("/{path:.*}", self._file)]

    async def _file(self, request):
        start = (request.http_range.start or 0) if self.ranges else 0
        headers = {"ETag": f'"{DIGEST}"', "X-Repo-Commit": "0" * 40}
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        response.content_length = len(self.data) - start
        await response.prepare(request)
        if request.method == "GET":
            self.requests.append(start)
            await response.write(self.data[start : start + self.most])
            if start + self.most < len(self.data):
                await self._strike(request, response, "cut")
        return response


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(downloading, "_PAUSE_SECONDS", 0)
    with FakeHub() as fake:
        yield fake


async def fetch(hub, folder, progress=lambda count: None):
    await download(RemoteFile("weights", f"{hub.url}/weights", len(DATA), DIGEST), folder, progress)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {f"sha256-{DIGEST}": DATA}


async def test_a_connection_that_keeps_breaking_still_gets_there(hub, tmp_path):
    hub.most, counts = 50_000, []
    await fetch(hub, tmp_path, counts.append)
    assert (counts == sorted(counts), counts[-1]) == (True, len(DATA))


@pytest.mark.parametrize(("ranges", "starts"), [(True, [1000]), (False, [0])])
async def test_an_earlier_run_is_continued_and_never_repeated(hub, tmp_path, ranges, starts):
    hub.ranges = ranges
    (tmp_path / f"{DIGEST}.part").write_bytes(DATA[:1000])
    await fetch(hub, tmp_path)
    await fetch(hub, tmp_path)
    assert hub.requests == starts


async def test_a_damaged_file_is_thrown_away(hub, tmp_path):
    hub.data = DATA[::-1]
    with pytest.raises(SetupError, match="damaged"):
        await fetch(hub, tmp_path)
    assert not list(tmp_path.iterdir())


async def test_a_download_that_gets_nowhere_ends_and_keeps_its_part(hub, tmp_path):
    (tmp_path / f"{DIGEST}.part").write_bytes(DATA[:1000])
    hub.stop()
    with pytest.raises(SetupError, match="broke off"):
        await fetch(hub, tmp_path)
    assert (tmp_path / f"{DIGEST}.part").stat().st_size == 1000


async def test_without_the_registry_hugging_face_is_tried_if_the_disk_has_room(
    hub, ollama, start_engine, monkeypatch
):
    ollama.models, ollama.registry = {}, None
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2_000_000))
    engine = await start_engine(setup=True, gemini_api_key=None)
    assert (engine.status.state, hub.requests) == ("missing", [])
    assert "needs 6 MB of disk" in engine.status.detail
