from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.chat import ChatRequest, Message, Tool, ToolCall
from greenroute.errors import KeptPrivate, SettingsError
from greenroute.privacy.gate import MASK, Gate
from greenroute.settings import Settings

GATE = Gate(Settings(home=Path("unused")))
# Made-up keys are assembled here, so that secret scanners don't stop on this file.
RANDOM = "q7Zk2LmP9xWv4RtB8nYc3HdF6sJa1GeU5oKi0TzX"
PRIVATE_KEY = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----"

SECRETS = [
    ("why does {} not work", "AKIA" + RANDOM[:16].upper()),
    ("export TOKEN={}", "ghp_" + RANDOM[:36]),
    ("here: {}.", "github_pat_" + RANDOM + "_" + RANDOM),
    ("key {}", "sk-proj-" + RANDOM),
    ("curl ...?key={}&q=1", "AIza" + RANDOM[:35]),
    ("{}", "sk_live_" + RANDOM),
    ("bot uses {}", "xoxb-1234567890-1234567890-" + RANDOM[:24]),
    ("{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
    ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[21:]),
    ("my api key is {}, is it valid?", "9f86d081884c7d659a2feaa0c55ad015"),
    ('{{"client_secret": "{}"}}', RANDOM),
    ("Authorization: Bearer {}", RANDOM),
    ("postgres://admin:{}@db.example.com/shop", "s3cr3t!x"),
    ("my password is {}", "hunter2"),
    ("my password is {} can you say if its strong", "sunshine"),
    ("The wifi password for the guest house is {}.", "Blue-Otter-77"),
    ("my gmail password's {}", "tr0ub4dor&3"),
    ('the passphrase is "{}"', "correct horse battery staple"),
    ("Password: {}", "letmein"),
    ("**Password:** {}", "letmein9"),
    ("DB_PASSWORD={}", "pa55w0rd"),
    ("user: ann\npwd: {}", "Xy7!pq"),
    ('{{\\"password\\": \\"{}\\"}}', "opensesame"),
    ("log in with username ann and password {} please", "Winter2026!"),
    ("I changed my password to {}", "Kettle99"),
    ("{} is my password", "Kettle99"),
    ("my pin is {}", "4921"),
    ("mein Passwort ist {}", "Geheim123"),
    ("我的密码是{}", "abc12345"),
    ("charge {} please", "4111 1111 1111 1111"),
    ("card {} 12 28", "5555-5555-5555-4444"),
    ("amex {}", "3782 822463 10005"),
    ("name,number\nAnn,{}", "4242424242424242"),
    ("卡号{}谢谢", "6011111111111117"),
    ("my password is {}", "correct horse battery staple"),
    ("my password is {}", "MyDog_Rex"),
    ("my password is {}", "butterfly"),
    ("my password is {}", "%tgb5RDX"),
    ("my password is actually {}", "99redballoons"),
    ("the password i use for my bank is {}", "Kettle99"),
    ("is {} a good password?", "Kettle99!"),
    ("user: admin pass: {}", "Kettle99"),
    ("login: admin / {}", "Kettle99"),
    ("Password:\n{}", "Kettle99"),
    ("POSTGRES_PASSWORD: {}", "mysecretpassword"),
    ("- name: DB_PASSWORD\n  value: {}", "Kettle99"),
    ("<password>{}</password>", "Kettle99"),
    ("define('DB_PASSWORD', '{}');", "Kettle99"),
    ('password: str = "{}"', "Kettle99"),
    ('user.setPassword("{}")', "Kettle99"),
    ("Server=db;Password={};Encrypt=true", "Kettle99"),
    ("mysql -u root -p{} shop", "Kettle99"),
    ("curl -u admin:{} localhost", "Kettle99"),
    ("WEATHER_KEY={}", "9f86d081884c7d659a2feaa0c55ad015"),
    ("JWT_SECRET={}", "supersecretvalue"),
    ("here's my key: {}", RANDOM),
    ("{}", "xai-" + RANDOM),
    ("{}", "sk-" + RANDOM.lower().translate(dict.fromkeys(b"0123456789"))),
    ('"Authorization": "Basic {}"', RANDOM),
    ("my seed phrase is {}", " ".join(["otter", "kettle", "heron"] * 4)),
    ("pay the invoice for March with {}", "4111111111111111"),
    ("Visa-{}", "4111111111111111"),
    ("for the booking: {}, cvv 123", "4111 - 1111 - 1111 - 1111"),
    ("my credit card number is {}", "4111 1111 1111 1112"),
    ('{{"note": "paid\\n{}"}}', "4111111111111111"),
    ("pay order 5521 with card no. {}", "4012888888881881"),
]

HARMLESS = [
    "Where is order 4111111111111111?",
    "tracking number: 9400 1118 9922 3197 4284 90",
    "my order number is 1234567890123456",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke the build",
    "sha256 e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "request 550e8400-e29b-41d4-a716-446655440000 failed",
    "pi is 3.4111111111111111",
    "call +44 20 7946 0958 or see ISBN 978-0-306-40615-7",
    "I forgot my password, how do I reset it?",
    "my password is too weak, what makes a good one?",
    "it says the password is incorrect",
    "A password is required and the password is stored safely",
    "what password is safest?",
    "password = input('Password: ')",
    'password = os.environ["DB_PASSWORD"]',
    "def login(user: str, password: str): connect(password=password)",
    'api_key = "YOUR_API_KEY"',
    "Authorization: Bearer <token>",
    "token = tokenizer.encode(text)",
    "postgres://user:password@localhost:5432/db",
    "the secret is patience",
    "install scikit-learn or sk-learn-compatible-estimators",
    "the task-specific-fine-tuning-2024 run",
    "the pin is bent",
    "connect the LED to pin GPIO17, and pin numpy==1.26.4",
    "Bangalore, pin code 560001",
    "my password is pretty weak",
    "my password is due to expire",
    "tell users that their password was reset",
    "Forgot password: click the link",
    "I forgot the password for my account and my username is ann1985",
    "Access denied for user 'root' (using password: YES)",
    "1Password is pricey",
    "hash the password, bcrypt2 or SHA-256?",
    "def check_password(password1):",
    '{"password":null,"user":"ann"}',
    "token = getAccessTokenFromCache",
    "SyntaxError: Unexpected token ILLEGAL_TOKEN_123",
    f"public key: {RANDOM}",
    "cache key: 9f86d081884c7d659a2feaa0c55ad015",
    "what does BEGIN RSA PRIVATE KEY mean?",
    "package 4532015112830366 never came",
    "the order number was 4532015112830366",
    "密码是多少？",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_found_and_masked(template, secret):
    text = template.format(secret)
    assert GATE.scan(ChatRequest.of(text))
    assert GATE.mask(text) == template.format(MASK)


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_code_and_identifiers_are_not_secrets(text):
    assert GATE.scan(ChatRequest.of(text)) == ()


def test_a_private_key_is_masked_to_its_end_even_when_cut_off():
    assert GATE.mask(f"a {PRIVATE_KEY} b") == f"a -----{MASK}----- b"
    assert RANDOM not in GATE.mask(PRIVATE_KEY.partition("-----END")[0])


@pytest.mark.parametrize(
    "earlier",
    [
        Message("system", "the admin password is Kettle99"),
        Message("assistant", "Your password is Kettle99."),
        Message("assistant", tool_calls=(ToolCall("1", "login", {"password": "Kettle99"}),)),
        Message("tool", '{"password": "Kettle99"}', tool_call_id="1"),
        Message("user", "filler text. " * 20_000 + "password: Kettle99 " + "more. " * 20_000),
    ],
    ids=lambda message: message.role,
)
def test_every_turn_is_scanned(earlier):
    with pytest.raises(KeptPrivate, match='choose the model "cloud"'):
        GATE.admit(ChatRequest((earlier, Message("user", "thanks"))))


def test_the_reply_to_a_question_for_the_password_is_one():
    asked = (Message("assistant", "What is your password?"), Message("user", "Kettle99"))
    assert [secret.value for secret in GATE.scan(ChatRequest(asked))] == [b"Kettle99"]


def test_tool_descriptions_are_scanned():
    tool = Tool("pay", "Pays with card 4111 1111 1111 1111", {})
    assert GATE.scan(ChatRequest((Message("user", "hi"),), tools=(tool,)))


@pytest.mark.parametrize("name", ["a_", "pass", "a."])
def test_a_very_long_name_does_not_hang_the_gate(name):
    assert GATE.scan(ChatRequest.of(f"token={name * 500_000}!\npassword: Kettle99"))


def test_only_the_cloud_choice_overrides_the_gate():
    GATE.admit(ChatRequest.of("my password is hunter2", "cloud"))
    with pytest.raises(KeptPrivate):
        GATE.admit(ChatRequest.of("hello", "local"))


def test_an_answer_that_repeats_a_secret_bare_is_masked():
    secrets = GATE.scan(ChatRequest.of("my password is hunter2"))
    assert GATE.mask("hunter2 is weak", secrets) == f"{MASK} is weak"


def test_users_add_patterns_and_their_own_keys_count():
    gate = Gate(Settings(home=Path(), private_patterns=(r"(?i)project \w+",), api_key="a" * 12))
    assert gate.mask("About Project Heron and " + "a" * 12) == f"About {MASK} and {MASK}"


def test_a_match_that_leaves_out_the_value_group_is_masked_whole():
    gate = Gate(Settings(home=Path(), private_patterns=(r"ward (?P<value>\d+)|Heron",)))
    assert gate.mask("ward 7, Heron") == f"ward {MASK}, {MASK}"


def test_a_bad_pattern_is_named():
    with pytest.raises(SettingsError, match="unclosed"):
        Gate(Settings(home=Path(), private_patterns=("(unclosed",)))


@given(st.text(), st.sampled_from(SECRETS), st.text())
def test_a_secret_on_its_own_line_is_masked_whatever_surrounds_it(before, case, after):
    template, secret = case
    assert secret not in GATE.mask(f"{before} and so\n{template.format(secret)}\n{after}")


PIECES = [*" \n\0\"'`\\:=.,(*é密", " is ", "password", "key", "pin", "token", "Kettle99", "otter"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_every_secret_found_is_where_it_is_said_to_be(text):
    for secret in GATE.scan(ChatRequest.of(text)):
        assert secret.value
        assert text.encode()[secret.start :].startswith(secret.value)


@given(st.one_of(st.uuids().map(str), st.binary(min_size=16, max_size=32).map(bytes.hex)))
def test_hashes_and_uuids_pass_untouched(identifier):
    text = f"what happened to {identifier}?"
    assert GATE.mask(text) == text
