import httpx
import openai
import pytest

from greenroute.settings import Settings
from tests.conftest import GEMINI_KEY, serving
from tests.fakes import FakeGemini, FakeOllama


@pytest.fixture
def client(server):
    with openai.OpenAI(base_url=f"{server}/v1", api_key="unused") as opened:
        yield opened


@pytest.fixture
def tool_model(ollama):
    """Name this before the server, which reads the model's abilities when it starts."""
    ollama.add_model("smollm2:1.7b", capabilities=("completion", "tools", "vision"))


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for a module whose tests script no answers."""
    with FakeOllama() as ollama, FakeGemini() as gemini:
        settings = Settings(
            home=tmp_path_factory.mktemp("home"),
            ollama_url=ollama.url,
            gemini_api_key=GEMINI_KEY,
            gemini_base_url=gemini.url,
            setup=False,
            allowed_origins=("https://chat.example.org",),
        )
        with serving(settings) as url:
            yield url


@pytest.fixture(scope="module")
def http(shared_server):
    with httpx.Client(base_url=shared_server, trust_env=False, timeout=30) as opened:
        yield opened
