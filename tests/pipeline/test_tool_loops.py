import pytest

from greenroute.chat import ChatRequest, Message, Side, ToolCall
from greenroute.pipeline.tool_loops import ToolLoops


@pytest.mark.parametrize(
    ("prompt", "id", "signature"),
    [("Poll it", "first", b"1"), ("Poll it", "made-up", b"2"), ("Another chat", "made-up", None)],
)
def test_a_dropped_signature_is_found_by_the_calls_id_or_else_its_content(prompt, id, signature):
    loops = ToolLoops()
    loops.remember("Poll it", (ToolCall("first", "poll", {}, b"1"),), Side.CLOUD)
    loops.remember("Poll it", (ToolCall("second", "poll", {}, b"2"),), Side.CLOUD)
    replayed = Message("assistant", tool_calls=(ToolCall(id, "poll", {}),))
    signed = loops.with_signatures(ChatRequest((Message("user", prompt), replayed)))
    assert signed.messages[1].tool_calls[0].signature == signature
