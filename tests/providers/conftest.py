import socket
from contextlib import AsyncExitStack

import pytest
from msgspec import structs

from greenroute.providers import address, programs
from greenroute.providers.engine import LocalEngine


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch):
    """No Ollama is running or installed, whatever the developer's machine has."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setattr(address, "USUAL_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setattr(programs, "users_program", lambda: None)
        yield


@pytest.fixture
async def start_engine(settings):
    """Starts engines and waits for each to settle. What they say is kept in `.messages`."""
    async with AsyncExitStack() as stack:

        async def start(**changes):
            engine = LocalEngine(structs.replace(settings, **changes), start.messages.append)
            stack.push_async_callback(engine.close)
            await engine.start()
            await engine.ready()
            return engine

        start.messages = []
        yield start
