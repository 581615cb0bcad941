import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins

from greenroute.chat import Image, Message, ToolCall
from greenroute.errors import BadInput
from greenroute.messages import inline_image, parse_messages, to_openai_call

json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.text())
def test_a_string_and_a_text_part_are_the_same_message(text):
    as_part = parse_messages([{"role": "user", "content": [{"type": "text", "text": text}]}])
    assert as_part == parse_messages([{"role": "user", "content": text}])
    assert as_part == (Message("user", text),)


@given(st.dictionaries(st.text(), json_values, max_size=3), st.none() | st.binary(min_size=1))
def test_a_tool_call_survives_the_round_trip_and_names_its_result(arguments, signature):
    call = ToolCall("call_1", "look_up", arguments, signature)
    asking, result = parse_messages(
        [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [to_builtins(to_openai_call(call))],
            },
            {"role": "tool", "tool_call_id": "call_1", "content": "found"},
        ]
    )
    assert asking.tool_calls == (call,)
    assert result.tool_name == "look_up"


@given(st.binary(min_size=1))
def test_a_picture_written_into_an_answer_is_read_back(data):
    image = Image("image/png", data)
    content = f"Here it is.\n\n{inline_image(image)}"
    [message] = parse_messages([{"role": "assistant", "content": content}])
    assert message == Message("assistant", "Here it is.", (image,))


@pytest.mark.parametrize("messages", [[], None, "hi", [None], [{"content": "hi"}], [{"role": 1}]])
def test_what_is_not_a_conversation_is_bad_input(messages):
    with pytest.raises(BadInput):
        parse_messages(messages)


names = st.sampled_from(["", "a", "b"])
loose_calls = st.fixed_dictionaries(
    {"id": names, "function": st.fixed_dictionaries({"name": names})}
)
loose_turns = st.fixed_dictionaries(
    {"role": st.just("assistant"), "tool_calls": st.lists(loose_calls, max_size=3)}
) | st.fixed_dictionaries({"role": st.just("tool"), "tool_call_id": names, "name": names})


@given(st.lists(loose_turns, min_size=1, max_size=12))
def test_however_loose_the_ids_each_result_answers_one_open_call(turns):
    messages = parse_messages(turns)
    assert len(messages) == len(turns)
    unanswered = {}
    for message in messages:
        for call in message.tool_calls:
            assert call.id and call.id not in unanswered
            unanswered[call.id] = call.name
        if message.role == "tool":
            assert unanswered.pop(message.tool_call_id) == message.tool_name
