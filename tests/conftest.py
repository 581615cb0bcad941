import os
import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import hypothesis
import pytest
import uvicorn
from click.testing import CliRunner
from msgspec import structs

from greenroute.cli import main
from greenroute.settings import Settings
from tests.fakes import FakeGemini, FakeOllama

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")

GEMINI_KEY = "test-gemini-key"
_USERS_OWN = ("GREENROUTE_", "GEMINI_", "GOOGLE_", "OLLAMA_", "OPENAI_")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test may reach the developer's own data, models or keys."""
    for name in list(os.environ):
        if name.startswith(_USERS_OWN) and not name.startswith("GREENROUTE_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GREENROUTE_HOME", str(tmp_path / "home"))


@pytest.fixture
def ollama():
    with FakeOllama() as fake:
        yield fake


@pytest.fixture
def gemini():
    with FakeGemini() as fake:
        yield fake


@pytest.fixture
def settings(tmp_path, ollama, gemini):
    return Settings(
        home=tmp_path / "home",
        ollama_url=ollama.url,
        gemini_api_key=GEMINI_KEY,
        gemini_base_url=gemini.url,
        setup=False,
        local_watts=25,
    )


@pytest.fixture
async def service(settings):
    from greenroute.service import open_service

    async with open_service(settings, wait=True) as opened:
        yield opened


@contextmanager
def serving(settings):
    """A real server on a thread; gives its base URL."""
    from greenroute.api.app import create_app

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        app = create_app(structs.replace(settings, port=port))
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.005)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(settings):
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(serving(structs.replace(settings, **changes)))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def environment(monkeypatch, settings):
    """The `settings` fixture as environment variables."""
    monkeypatch.setenv("GREENROUTE_OLLAMA_URL", settings.ollama_url)
    monkeypatch.setenv("GREENROUTE_GEMINI_BASE_URL", settings.gemini_base_url)
    monkeypatch.setenv("GEMINI_API_KEY", GEMINI_KEY)
    monkeypatch.setenv("GREENROUTE_SETUP", "false")
    monkeypatch.setenv("GREENROUTE_LOCAL_WATTS", "25")


@pytest.fixture
def cli(environment):
    def run(*args, input=None):
        return CliRunner().invoke(main, [str(a) for a in args], input=input, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def real_ollama():
    from tests.fakes.real_ollama import real_ollama

    with real_ollama() as url:
        yield url
