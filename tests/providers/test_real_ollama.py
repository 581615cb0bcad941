import json

import pytest

from greenroute.chat import ChatRequest, Message, Sampling
from greenroute.errors import BackendError, Fault
from greenroute.providers.answers import collect
from tests.fakes.real_ollama import MODEL

pytestmark = pytest.mark.ollama


@pytest.fixture
async def engine(real_ollama, start_engine):
    return await start_engine(ollama_url=real_ollama, local_model=MODEL, stall_seconds=120)


async def ask(engine, prompt, max_tokens, **options):
    request = ChatRequest((Message("user", prompt),), sampling=Sampling(max_tokens), **options)
    return await collect(engine.provider.stream(request, MODEL))


async def test_the_model_is_described_and_has_its_own_pre_tokenizer(engine):
    assert engine.model.params_b == pytest.approx(0.135, abs=0.001)
    assert (await engine.provider.api.client.show(MODEL)).modelinfo[
        "tokenizer.ggml.pre"
    ] == "smollm"


async def test_it_answers_with_a_logprob_for_every_token(engine):
    answer, end = await ask(engine, "What is the capital of France?", 7)
    assert ("Paris" in answer.text, "".join(answer.tokens)) == (True, answer.text)
    assert len(answer.logprobs) == end.output_tokens == 7
    assert 0 < end.generation_seconds < end.busy_seconds


async def test_a_schema_is_followed(engine):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    answer, _ = await ask(engine, "Is the sky blue?", 30, json_schema=schema)
    assert isinstance(json.loads(answer.text)["ok"], bool)


@pytest.mark.parametrize(
    ("prompt", "schema"),
    [("word " * 9000, None), ("Hi", {"type": "nonsense"})],
    ids=["long", "schema"],
)
async def test_a_request_that_cannot_be_served_is_not_taken_for_an_outage(engine, prompt, schema):
    with pytest.raises(BackendError) as caught:
        await ask(engine, prompt, 1, json_schema=schema)
    assert caught.value.fault is Fault.REJECTED
