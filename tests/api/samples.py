"""Requests that several protocols' tests send."""

import base64

from tests.fakes.gemini import PNG, SIGNATURE

EASY = "What is the capital of Australia?"
HARD = "Prove that there are infinitely many primes, step by step."
DRAW = "Draw a picture of a fox in the snow"
PNG_BASE64 = base64.b64encode(PNG).decode()
PNG_URL = f"data:image/png;base64,{PNG_BASE64}"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Today's weather", "parameters": CITY}
WEATHER_TOOL = {"type": "function", "function": WEATHER}
TWO_CALLS = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})]


def user(content):
    return [{"role": "user", "content": content}]


def parts(body, kind):
    """The parts of one kind in a request that Gemini received."""
    return [part for turn in body["contents"] for part in turn["parts"] if kind in part]


def is_signed(body):
    signature = parts(body, "functionCall")[0]["thoughtSignature"]
    return base64.urlsafe_b64decode(signature) == SIGNATURE
