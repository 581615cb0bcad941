import pytest

from greenroute import Router
from greenroute.chat import ChatRequest, Image, Message, Tool, ToolCall
from greenroute.routing.signals import read_signals

HARD = "Design a distributed job queue for ten million users."
EASY = "What is the capital of Canada?"

decide = Router().decide


def chat(*turns):
    messages = []
    for turn in turns:
        messages += [{"role": "user", "content": turn}, {"role": "assistant", "content": "Here."}]
    return messages[:-1]


@pytest.mark.parametrize(
    "turn",
    [
        "yes",
        "OK",
        "go on",
        "do it",
        "why?",
        "are you sure?",
        "make it shorter",
        "2",
        "thanks, continue",
    ],
)
def test_a_turn_with_no_task_inherits_the_task_and_score(turn):
    first, followed = decide(HARD), decide(chat(HARD, "yes please", turn))
    assert (followed.route, followed.task) == ("cloud", first.task)
    assert followed.complexity == first.complexity


@pytest.mark.parametrize(
    "turn",
    ["how does it recover?", "what are the downsides?", "now in Rust", "in Rust", "using SQL"],
)
def test_a_question_about_the_last_answer_is_as_hard(turn):
    assert decide(chat(HARD, turn)).route == "cloud"


@pytest.mark.parametrize(
    "turn",
    [EASY, "thanks!", "whats 3+4", "who wrote hamlet", "How do I boil an egg so it stays soft?"],
)
def test_a_new_request_is_scored_afresh(turn):
    fresh, after = decide(turn), decide(chat(HARD, turn))
    assert (after.route, after.task, after.complexity) == ("local", fresh.task, fresh.complexity)


def test_a_follow_up_can_raise_an_easy_request():
    assert decide(chat(EASY, "and mexico?")).route == "local"
    assert decide(chat(EASY, "write 2000 words on it")).route == "cloud"
    assert decide(chat(EASY, "请详细解释")).task == "unknown"


def test_a_greeting_does_not_make_what_follows_easy():
    turn = "Sheaf cohomology over projective schemes, with corollaries"
    assert decide(chat("hi", turn)).task == "unknown"


def test_system_text_counts_toward_size_alone():
    def under(system):
        return decide([{"role": "system", "content": system}, {"role": "user", "content": EASY}])

    rule = "Always write a detailed essay and prove each step. "
    assert (under(rule).task, under(rule).complexity) == ("qa", decide(EASY).complexity)
    long = under(rule * 200)
    assert long.complexity == decide(EASY).complexity
    assert [check.id for check in long.checks if not check.passed] == ["input_length"]


def test_content_as_parts_routes_as_a_string_does():
    assert decide([{"role": "user", "content": [{"type": "text", "text": EASY}]}]) == decide(EASY)


def test_tools_and_images_count_toward_size():
    user = Message("user", EASY)
    call = Message("assistant", tool_calls=(ToolCall("1", "find", {"query": "x" * 300}),))
    plain = read_signals(ChatRequest((user,)))
    tooled = read_signals(ChatRequest((user, call), tools=(Tool("find", "y" * 300, {}),)))
    pictured = read_signals(ChatRequest((Message("user", EASY, (Image("image/png", b"p"),)),)))
    assert (tooled.task, tooled.has_tools, pictured.has_images) == ("qa", True, True)
    assert min(tooled.input_tokens, pictured.input_tokens) > plain.input_tokens + 150


HISTORY = f"\n### Chat History:\n<chat_history>\nUSER: {HARD}\n</chat_history>"


@pytest.mark.parametrize(
    "template",
    [
        "### Task:\nGenerate a concise, 3-5 word title with an emoji summarizing the chat history.",
        "### Task:\nGenerate 1-3 broad tags categorizing the main themes of the chat history.",
        "### Task:\nSuggest 3-5 relevant follow-up questions or prompts.",
        "### Task:\nName this conversation in my own way.",
    ],
)
def test_an_apps_housekeeping_is_background_and_easy(template):
    assert read_signals(ChatRequest.of(template + HISTORY)).background
    assert decide(template + HISTORY).route == "local"


@pytest.mark.parametrize(
    "prompt",
    [
        "### Task:\nRespond to the user query using the provided context.",
        "Generate a title for my essay",
    ],
)
def test_a_persons_request_is_not_background(prompt):
    assert not read_signals(ChatRequest.of(prompt)).background
