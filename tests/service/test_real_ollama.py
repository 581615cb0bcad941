import httpx
import openai
import pytest

from tests.fakes.real_ollama import MODEL
from tests.pipeline import EASY

pytestmark = pytest.mark.ollama


def test_a_real_model_streams_a_checked_and_charged_answer(serve, real_ollama):
    url = serve(ollama_url=real_ollama, local_model=MODEL, gemini_api_key=None, stall_seconds=120)
    with openai.OpenAI(base_url=url + "/v1", api_key="unused") as client:
        chunks = list(
            client.chat.completions.create(
                model="auto",
                messages=[{"role": "user", "content": EASY}],
                stream=True,
                max_tokens=24,
            )
        )
    assert "Canberra" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    report = chunks[-1].model_extra["greenroute"]
    assert (report["served_by"], report["model"]) == ("local", MODEL)
    assert report["answer_check"]["doubt"] is not None
    spent = httpx.get(url + "/v1/stats", trust_env=False).json()["spent"]
    assert spent["energy_wh"] == pytest.approx(report["spent"]["energy_wh"])
    assert spent["energy_wh"] > 0
