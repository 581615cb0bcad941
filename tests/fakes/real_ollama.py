"""A real Ollama that holds the smallest model, for the tests marked `ollama`."""

import asyncio
import os
from contextlib import contextmanager

from platformdirs import user_cache_path

from greenroute.providers.ollama_api import OllamaApi
from greenroute.providers.process import SharedOllama
from greenroute.providers.programs import private_environment
from greenroute.providers.setup import Setup
from greenroute.settings import Settings

MODEL = "smollm2:135m"


@contextmanager
def real_ollama():
    """Give GREENROUTE_TEST_OLLAMA_URL if it is set.

    Otherwise GreenRoute's own set-up makes a private Ollama in the user's cache folder, where
    later runs find it (300 MB to download, once). The developer's own Ollama is never touched.
    """
    if url := os.environ.get("GREENROUTE_TEST_OLLAMA_URL"):
        yield url
        return
    settings = Settings(
        home=user_cache_path("greenroute-tests", appauthor=False), local_model=MODEL
    )
    folder = settings.home / "ollama"
    server = SharedOllama(folder)
    try:
        yield asyncio.run(_set_up(server, folder, settings))
    finally:
        asyncio.run(server.leave())


async def _set_up(server, folder, settings):
    setup = Setup(folder, settings, lambda status: None)
    await setup.fetch_program()
    url = await server.join(setup.program.find(), private_environment(folder))
    api = OllamaApi(url, settings)
    try:
        await setup.fetch_model(api)
    finally:
        await api.close()
    return url
