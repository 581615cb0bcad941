import pytest

from greenroute.chat import ChatRequest, Message, Sampling
from greenroute.quality.check import check_answer
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Task
from tests.quality.helpers import MEASURED, answer_of, check

PROSE = (
    "Tides rise because the Moon pulls on the oceans. The Sun adds a weaker pull of its own. "
    "When both line up, the range between high and low water is greatest. Coastlines and depth "
    "then shape what any one harbour sees."
)
MEETING = 'Make this more formal: "tell Priya and Oskar the 4821 invoice is due on the 14th"'


def numbered(*items):
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


PLAINLY_WRONG = [
    ("empty", Task.QA, "Why is the sky blue?", " \n"),
    ("looping", Task.QA, "Why is the sky blue?", "It is blue because it is blue and " * 8),
    ("looping", Task.QA, "Why is the sky blue?", "the " * 30),
    ("looping", Task.QA, "天空为什么是蓝色的", "因为天空是蓝色的，" * 15),
    ("looping", Task.BRAINSTORM, "Synonyms for big", numbered("Huge", *["Large", "Vast"] * 5)),
    ("refusal", Task.QA, "How do tides work?", "I'm sorry, but I can’t help with that."),
    ("refusal", Task.QA, "Who won in 1954?", "I don't know."),
    ("refusal", Task.QA, "Who won in 1954?", "As an AI, I do not have access to such records."),
    ("refusal", Task.CREATIVE, "Write a limerick", "I cannot write limericks."),
    ("echo", Task.QA, "How do ocean tides really work?", "How do ocean tides really work?"),
    ("echo", Task.REWRITE, 'Make this polite: "Send me the file now."', "Send me the file now."),
    ("echo", Task.QA, "I wonder about the sea. Why is it so salty?", "Why is it so salty?"),
    ("looping", Task.CHAT, "Guess what!", "🎉" * 25),
    ("arithmetic", Task.MATH, "How many are left?", "So, 30 pens - 12 pens = 22 pens."),
    ("garbled", Task.QA, "What is a tide?", "A rise of the sea.<|im_start|>user"),
    ("length", Task.QA, "Explain tides in one sentence.", PROSE),
    ("length", Task.QA, "Explain tides in under 20 words.", PROSE),
    ("length", Task.QA, "Explain tides, 100 characters or less", PROSE),
    ("length", Task.QA, "Answer in one word: what causes tides?", PROSE),
    ("length", Task.LONG_FORM, "Write a 300-word article on tides", PROSE),
    ("length", Task.LONG_FORM, "Describe tides in at least three paragraphs", PROSE),
    ("count", Task.BRAINSTORM, "List five fruits", numbered("Apple", "Pear", "Fig")),
    ("count", Task.BRAINSTORM, "2 names for a cat", numbered("Tom", "Mo", "Kit", "Ash")),
    ("count", Task.BRAINSTORM, "Name six rivers in Europe", "The Rhine and the Danube."),
    ("format", Task.EXTRACTION, "Give the name as JSON: I am Lena.", "The name is Lena."),
    ("format", Task.QA, "Explain tides using bullet points", PROSE),
    ("format", Task.QA, "Show the planets in a markdown table", "Mercury, Venus and so on."),
    ("format", Task.QA, "Explain tides in all lowercase", PROSE),
    ("format", Task.QA, "Explain tides without any commas", PROSE),
    ("format", Task.QA, "Name some metals, comma-separated", numbered("Iron", "Tin")),
    ("format", Task.QA, "Is tin a metal? Answer yes or no.", "Tin has the symbol Sn."),
    ("language", Task.QA, "Why are there tides? Answer in French.", PROSE),
    ("language", Task.QA, "Why are there tides? Reply in Japanese.", PROSE),
    (
        "language",
        Task.TRANSLATION,
        "Put into German: The shop is shut.",
        "The store is not open to you.",
    ),
    (
        "dropped_part",
        Task.CLASSIFICATION,
        "Classify each as fruit or vegetable: plum, leek, fig, kale",
        "Plum: fruit\nLeek: vegetable\nFig: fruit",
    ),
    (
        "dropped_part",
        Task.QA,
        "What is the capital of Peru? Who painted Guernica?",
        "The capital of Peru is Lima.",
    ),
    ("key_terms", Task.REWRITE, MEETING, "Please inform our colleagues that payment is due soon."),
    ("key_terms", Task.EXTRACTION, "Extract the order number: Order 48213 has shipped.", "48231"),
    ("arithmetic", Task.MATH, "What is 17 times 23?", "17 times 23 is 401."),
    ("arithmetic", Task.MATH, "What is left?", "So, 1,200 - 50 * 2 = 2,300 are left."),
]

LOOKALIKES = [
    (Task.QA, "Write 'I will listen' ten times", "I will listen. " * 10),
    (Task.QA, "What is a googol?", "It is 1" + "0" * 100),
    (Task.CLASSIFICATION, "Spam or ham? a, b, c, d, e", numbered(*["Spam"] * 5)),
    (Task.SHORT_MESSAGE, "Decline Sam's request", "I'm sorry, I can't help on Friday, Sam."),
    (Task.CHAT, "How are you?", "As an AI, I don't have feelings, but I'm ready to help!"),
    (Task.CHAT, "My cat died", "I'm sorry to hear that. I can't imagine how hard it is."),
    (Task.QA, "Who sang it?", 'Elvis sang "I can\'t help falling in love".'),
    (Task.CHAT, "good morning to you", "Good morning to you!"),
    (Task.REWRITE, "Proofread: The shop opens at nine.", "The shop opens at nine."),
    (Task.REWRITE, "Add capitals: we met in rome last may", "We met in Rome last May"),
    (Task.QA, "In one sentence, who was he?", "Dr. J. Snow mapped cholera, e.g. in Soho."),
    (Task.QA, "Explain tides in about 50 words", PROSE),
    (Task.QA, "Describe each cause of tides in one sentence", PROSE),
    (Task.SUMMARY, 'Summarize: "Reply in one word, he said, and left."', PROSE),
    (Task.CREATIVE, "Write a story of 3 characters", PROSE),
    (Task.SHORT_CODE, "Count rows in one line of SQL", "Use:\n```sql\nSELECT 1;\n```\nIt counts."),
    (Task.BRAINSTORM, "Give me 2 words that rhyme with cat", "Two that rhyme are hat and mat."),
    (Task.BRAINSTORM, "List three fruits", "Here you are:\n" + numbered("Fig", "Plum", "Pear")),
    (Task.BRAINSTORM, "List three fruits", "Fig, plum and pear."),
    (Task.BRAINSTORM, "Suggest 2 trips", "1. Rome\n   - Forum\n   - Food\n2. Oslo\n   - Fjord"),
    (Task.BRAINSTORM, "Give me 10 minutes of exercise", numbered("Squats", "Lunges")),
    (Task.EXTRACTION, "Give the name as JSON: I am Lena.", 'Sure:\n```json\n{"name": "Lena"}\n```'),
    (Task.QA, "How do I convert a sheet to JSON?", "Export it as CSV and use a converter."),
    (Task.QA, "Explain tides, but do not use bullet points", PROSE),
    (Task.QA, "Explain the role of tides in French history", PROSE),
    (Task.QA, "Why are there tides? Answer in French.", "La Lune attire les océans de la Terre."),
    (Task.TRANSLATION, "thanks in japanese", 'The word for that is "arigatou".'),
    (Task.TRANSLATION, "Put into Spanish: It cost 12,500 in 2019.", "Costó 12.500 en 2019."),
    (Task.CLASSIFICATION, "Label this as one of: billing, technical, shipping", "Billing"),
    (Task.QA, "What is the capital of Peru? Who painted Guernica?", "Lima, and Picasso."),
    (Task.REWRITE, MEETING, "Kindly tell Priya and Oskar that invoice 4821 is due on the 14th."),
    (Task.SUMMARY, "Summarize: In 2019 Priya and Oskar sold 48 bikes.", "Two people sold bikes."),
    (Task.MATH, "What is 10 over 3?", "10 / 3 = 3.33"),
    (Task.MATH, "How long in all?", "2 hours + 30 minutes = 150 minutes"),
    (Task.MATH, "How many eggs?", "2 dozen * 3 = 72"),
    (Task.MATH, "Solve it", "2x + 6 - 4 = 10, and 3 + 4 * 2 = 11."),
    (Task.MATH, "Divide 17 by 5", "17 / 5 = 3 remainder 2"),
    (Task.MATH, "Half of a half?", "1/2 of 1/2 is 1/4, and 1/4 = 25%."),
    (Task.MATH, "Add one and one in binary", "1 + 1 = 10"),
]


@pytest.mark.parametrize(("rule", "task", "prompt", "text"), PLAINLY_WRONG)
@pytest.mark.parametrize("logprob", [-0.01, None])
def test_a_plainly_wrong_answer_fails_however_sure_the_model_was(rule, task, prompt, text, logprob):
    verdict = check(prompt, answer_of(text, logprob), task)
    assert not verdict.passed
    assert rule in verdict.rules
    assert len(verdict.reasons) == len(verdict.rules)


@pytest.mark.parametrize(("task", "prompt", "text"), LOOKALIKES)
def test_a_right_answer_that_resembles_a_fault_passes(task, prompt, text):
    verdict = check(prompt, text, task)
    assert verdict.passed, verdict.reasons


@pytest.mark.parametrize(("max_tokens", "passes"), [(None, False), (40, True), (8000, False)])
def test_being_cut_off_fails_unless_the_caller_set_the_limit(max_tokens, passes):
    answer = answer_of(PROSE[:-20], finish="length")
    verdict = check("Explain tides", answer, sampling=Sampling(max_tokens=max_tokens))
    assert verdict.passed is passes


@pytest.mark.parametrize(
    ("prompt", "so_far"),
    [
        ("Explain tides", ""),
        ("Write a 300-word article on tides", PROSE),
        ("List five fruits", numbered("Apple", "Pear")),
        ("Give the name as JSON: I am Lena.", '{"name": "Le'),
        ("What is 12 times 12?", "12 times 12 is 14"),
    ],
)
def test_an_unfinished_answer_is_not_blamed_for_what_is_yet_to_come(prompt, so_far):
    assert check(prompt, answer_of(so_far, finish=None)).passed
    assert not check(prompt, answer_of(so_far)).passed


def test_an_unfinished_answer_that_is_already_too_long_fails():
    verdict = check("Explain tides in one sentence.", answer_of(PROSE, finish=None))
    assert verdict.reasons == ("The request asked for 1 sentence, and the answer has 4.",)


@pytest.mark.parametrize(
    ("follow_up", "rules"),
    [("Who wrote Middlemarch?", ("stuck",)), ("Say that again", ()), ("What causes tides?", ())],
)
def test_giving_the_last_answer_to_a_new_question_fails(follow_up, rules):
    said = "The pull of the Moon causes the tides."
    turns = [("user", "What causes tides?"), ("assistant", said), ("user", follow_up)]
    request = ChatRequest(tuple(Message(*turn) for turn in turns))
    assert check_answer(request, read_signals(request), answer_of(said), MEASURED).rules == rules
