import pytest

from greenroute.chat import ChatRequest
from greenroute.routing.instruction import split_prompt
from greenroute.routing.phrases import GROUPS, find_groups
from greenroute.routing.shipped import DATA, read_table
from greenroute.routing.signals import read_signals
from greenroute.routing.text import estimate_tokens, words
from greenroute.routing.types import Task

PASSAGE = (
    "The ferry to Skerra leaves the north pier at half past eight and takes fifty minutes. "
    "Bicycles travel free, but cars must be booked a day ahead. In winter there is no Sunday boat."
)
LOADED = (
    "Write a detailed 2000 word essay, prove the theorem step by step, draw a picture of it "
    "and design a distributed system in Python"
)


def signals(prompt):
    return read_signals(ChatRequest.of(prompt))


EXAMPLES = {
    Task.CHAT: ["hey there", "how are you doing", "i'm so tired today", "Pretend you are a cat"],
    Task.QA: ["why is the sea salty", "deepest lake in europe", "Explain how a fridge works."],
    Task.SUMMARY: [f"tl;dr\n\n{PASSAGE}", f"What are the main points of this?\n{PASSAGE}"],
    Task.REWRITE: ["reword this: we was late", 'make it sound nicer "go away"'],
    Task.TRANSLATION: ["Translate to Dutch: see you soon", "whats cheese in german"],
    Task.EXTRACTION: [f"When does the ferry leave?\n\n{PASSAGE}", f"{PASSAGE}\n\ndo bikes pay?"],
    Task.CLASSIFICATION: ['happy or sad? "what a day"', "Categorize these: oak, cod, elm, eel"],
    Task.BRAINSTORM: ["names for a rowing boat", "what are some things to do with old jars"],
    Task.SHORT_MESSAGE: ["text my sister that im outside", "Draft a note to the plumber"],
    Task.CREATIVE: ["a limerick about fog", "know any good jokes", "Write a story about a kite"],
    Task.LONG_FORM: ["Write an article on tidal power", "i need 1,200 words on bees"],
    Task.SHORT_CODE: ["what does zip() do", "git command to undo the last commit"],
    Task.CODE: ["write a script that backs up my photos", "Debug my Python parser, it crashes"],
    Task.MATH: ["17*23", "I had 12 pears and ate 5. How many are left?", "prove that 7 is prime"],
    Task.ANALYSIS: ["pros and cons of leasing a van", "Plan a weekend in Ghent on a budget"],
    Task.IMAGE: ["draw me a heron", "Generate a picture of a red barn"],
    Task.UNKNOWN: ["", "  \n", "???", "zxqv blorf wug?", "The lattice and its discontents"],
}


@pytest.mark.parametrize("task", Task)
def test_each_task_is_recognised(task):
    assert {prompt: signals(prompt).task for prompt in EXAMPLES[task]} == dict.fromkeys(
        EXAMPLES[task], task
    )


@pytest.mark.parametrize(
    "frame",
    [
        'Make this more polite: "{}"',
        "Make this more polite: “{}”",
        "Make this more polite '{}'",
        "Make this more polite: {}",
        "Make this more polite.\n\n{}",
        "Make this more polite. {}",
        "Make this more polite\n```\n{}\n```",
        "Make this more polite <text>{}</text>",
        '"{}" Make this more polite.',
        "{}\n\nMake this more polite.",
        "{}\n\nRewrite the above.",
        "{}\n\nCould you reword this?\n\nThanks!",
        "> {}\n\nreword that",
        "```\n{}\n```\nproofread",
    ],
)
@pytest.mark.parametrize("repeats", [1, 30])
def test_keywords_in_material_dont_count(frame, repeats):
    read = signals(frame.format(". ".join([LOADED] * repeats)))
    assert read.task is Task.REWRITE
    assert not {"detailed", "step_by_step", "long_answer", "proof"} & read.features.keys()


def test_the_material_is_what_the_instruction_leaves():
    for prompt in (f"Summarise this:\n\n{PASSAGE}", f"{PASSAGE}\n\nSummarise this"):
        parts = split_prompt(prompt)
        assert (parts.instruction, parts.material) == ("Summarise this", PASSAGE)


@pytest.mark.parametrize(
    ("prompt", "task"),
    [
        ("Summarise the news and write a full report on it", Task.LONG_FORM),
        ("Tell me a joke, then prove that it is funny", Task.MATH),
        (f"Summarise this:\n\n{PASSAGE}\n\nThen write an essay about ferries.", Task.LONG_FORM),
        ("Where is Peru?\n\nAlso write an essay about it.", Task.LONG_FORM),
        ("Hi, how are you?\n\nI need an essay on tides.\n\nThanks!", Task.LONG_FORM),
        (f"Write a story. {PASSAGE * 6} It must run to 3,000 words.", Task.LONG_FORM),
        ("Quick question: prove that 2 is prime", Task.MATH),
    ],
)
def test_the_most_demanding_request_wins(prompt, task):
    assert signals(prompt).task is task


@pytest.mark.parametrize(
    ("prompt", "task"),
    [
        ("Write an email to my tutor about my late essay", Task.SHORT_MESSAGE),
        ("My essay is late. Write a text to my tutor.", Task.SHORT_MESSAGE),
        ("Write a script to send an email", Task.CODE),
        ("Analyse this poem: the fog comes in and sits", Task.ANALYSIS),
        ("what is a sonnet", Task.QA),
        ("how do i write a good essay", Task.QA),
        ("what is the area code for leeds", Task.QA),
    ],
)
def test_a_subject_is_not_the_thing_asked_for(prompt, task):
    assert signals(prompt).task is task


def test_only_whole_words_match():
    found = find_groups(words("improved drawers, a withdrawal, transcripts and essayists"))
    assert not found & {"proof", "prove", "draw", "program", "document"}


@pytest.mark.parametrize(
    "prompt",
    [
        "你好，今天天气怎么样？",
        "用Python写一个hello函数",
        "summarize这篇文章的主要内容",
        "안녕하세요",
        "Где находится вокзал?",
        "¿Cuál es la capital de Perú?",
        "Was ist ein Essay?",
        "Quelle est la capitale du Canada ?",
        "Habari yako rafiki yangu?",
    ],
)
def test_other_languages_are_unknown(prompt):
    read = signals(prompt)
    assert read.task is Task.UNKNOWN
    assert "unreadable" in read.features


def test_english_with_emoji_or_a_foreign_word_is_read():
    assert signals("hi 👋🎉").task is Task.CHAT
    assert signals("What is the Kanji 山 used for?").task is Task.QA
    assert "other_language" in signals("Summarise this:\n" + "今天天气很好。" * 20).features


@pytest.mark.parametrize(
    ("asked", "doublings"),
    [("240 words", 1), ("a 1,920-word piece", 4), ("four paragraphs", 1.584), ("2k words", 4)],
)
def test_a_requested_length_is_measured(asked, doublings):
    assert signals(f"Write {asked} on otters").features["long_answer"] == doublings


def test_a_length_in_a_word_problem_is_not_a_request():
    read = signals("A book has 300 pages and I read 20 a day. How many days does it take?")
    assert read.task is Task.MATH
    assert "long_answer" not in read.features


def test_tokens_are_estimated_by_script():
    english, russian, chinese, figures = (
        estimate_tokens(unit * 200) for unit in ("word ", "слово", "今天天气好", "12345")
    )
    assert english == 250
    assert english < russian < figures < chinese


def test_every_term_of_a_rule_is_defined():
    header = (DATA / "tasks.toml").read_text(encoding="utf-8").partition("rules = [")[0]
    table = read_table("tasks.toml")
    assert set(" ".join(table["shorthand"].values()).split()) <= GROUPS
    for rule in table["rules"]:
        for term in f"{rule['when']} {rule.get('unless', '')}".replace("|", " ").split():
            assert term in GROUPS or term in table["shorthand"] or f"#   {term} " in header, (
                term,
                rule,
            )
