import ollama as ollama_sdk
import openai
import pytest

from tests.api.samples import CITY, user

pytestmark = pytest.mark.ollama


def test_each_protocol_relays_the_answer_of_a_real_model(serve, real_ollama):
    url = serve(ollama_url=real_ollama, local_model="smollm2:135m", gemini_api_key=None)
    prompt = "What is the capital of France?"
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        chunks = client.chat.completions.create(
            model="auto", messages=user(prompt), max_tokens=12, stream=True
        )
        chat = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        response = client.responses.create(model="auto", input=prompt, max_output_tokens=12)
    with ollama_sdk.Client(url, trust_env=False) as client:
        generated = client.generate("auto", prompt, options={"num_predict": 12})
        shaped = client.chat("auto", user(prompt), format=CITY, options={"num_predict": 12})

    assert all("Paris" in text for text in (chat, response.output_text, generated.response))
    assert shaped.message.content.replace(" ", "").replace("\n", "").startswith('{"city":')
