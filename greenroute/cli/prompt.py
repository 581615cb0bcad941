"""The prompt that `ask` and `route` take: words, a pipe, or both."""

import sys

import click

from greenroute.errors import BadInput

_MOST_BYTES = 32 << 20

prompt_argument = click.argument("words", nargs=-1)
model_option = click.option(
    "-m", "--model", default="auto", help="auto (the default), local, cloud or an Ollama model."
)


def read_prompt(words: tuple[str, ...]) -> str:
    piped = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(piped) > _MOST_BYTES:
        raise BadInput(f"The piped text is over the limit of {_MOST_BYTES >> 20} MB.")
    try:
        material = piped.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"The piped input is not UTF-8 text (byte {error.start}).") from None
    parts = [part.strip() for part in (" ".join(words), material) if part.strip()]
    if not parts:
        raise BadInput("There is no prompt. Give it as an argument or pipe it in.")
    return "\n\n".join(parts)
