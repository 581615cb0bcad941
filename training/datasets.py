"""Labelled prompts and recorded answers: the rows that fitting and the benchmark work on."""

import gzip
import hashlib
import math
from collections.abc import Iterable
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from greenroute.chat import Answer, ChatRequest, Finish, Side
from greenroute.errors import BadInput
from greenroute.messages import parse_messages
from greenroute.routing.types import Task
from greenroute.training.records import read_records, snake_case

ACCEPTABLE_SCORE = 4

_PROMPT_COLUMNS = ("prompt", "messages", "question", "instruction")
# A table holds these as JSON inside a cell.
_NESTED_COLUMNS = ("messages", "tokens", "logprobs")
_TEXT_COLUMNS = ("id", "prompt", "reference", "answer")


class Known(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a right answer contains. Every part that is given must hold."""

    any: tuple[str, ...] = ()
    all: tuple[str, ...] = ()
    none: tuple[str, ...] = ()
    number: float | None = None


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str = ""
    # The newest user turn. `messages`, in OpenAI's form, is there only for a longer conversation.
    prompt: str
    messages: tuple[dict[str, Any], ...] = ()
    task: Task | None = None
    # Where the prompt ought to go, as judged before anything was run.
    label: Side | None = None
    reference: str | None = None
    known: Known | None = None

    # The local model's answer, once there is one.
    model: str | None = None
    answer: str | None = None
    tokens: tuple[str, ...] = ()
    logprobs: tuple[float, ...] = ()
    done_reason: Finish | None = None
    # Load, prompt and generation time together.
    seconds: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    score: Annotated[int, Meta(ge=1, le=5)] | None = None

    @property
    def request(self) -> ChatRequest:
        if self.messages:
            return ChatRequest(parse_messages(list(self.messages)))
        return ChatRequest.of(self.prompt)

    @property
    def local_answer(self) -> Answer:
        finish = self.done_reason or "stop"
        return Answer(self.answer or "", finish, tokens=self.tokens, logprobs=self.logprobs)

    @property
    def acceptable(self) -> bool:
        """False for a row without a score too, so leave those out first."""
        return self.score is not None and self.score >= ACCEPTABLE_SCORE

    @property
    def key(self) -> str:
        """The same for rows that ask the same thing, whatever their ids."""
        return hashlib.sha256(msgspec.json.encode(self.messages or self.prompt)).hexdigest()[:16]


def read_rows(path: Path | str) -> list[Row]:
    """Read CSV or JSON Lines. Only `prompt` or `messages` is needed; other columns are ignored."""
    rows = []
    for record in read_records(Path(path), _PROMPT_COLUMNS):
        try:
            rows.append(_row({"id": f"line-{record.line}"} | record.values))
        except (msgspec.MsgspecError, BadInput) as error:
            problem = str(error).replace(" - at `$.", " in `").rstrip(".")
            raise BadInput(f"{path}, line {record.line}: {problem}.") from None
    return rows


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    data = msgspec.json.Encoder().encode_lines(rows)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def builtin_prompts() -> list[Row]:
    """GreenRoute's own everyday prompts, model-labelled before any was run."""
    return _builtin("prompts.jsonl")


def builtin_results() -> list[Row]:
    """The same prompts with SmolLM2 1.7B's recorded answers and their model-labelled scores."""
    return _builtin("smollm2-1.7b.jsonl.gz")


def parse_score(value: object) -> int:
    """An average such as 3.5 is rounded down, which keeps it on its side of acceptable."""
    try:
        # A score has no thousands, so a comma can only be a decimal one.
        number = float(str(value).strip().removesuffix("/5").replace(",", "."))
    except ValueError:
        number = math.nan
    if not 1 <= number <= 5:
        raise BadInput(f"`score` is {str(value)[:40]!r}, not a number from 1 to 5")
    return math.floor(number)


def _builtin(name: str) -> list[Row]:
    with as_file(files("greenroute.benchmark") / "data" / name) as path:
        return read_rows(path)


def _row(values: dict[str, Any]) -> Row:
    values.setdefault("prompt", values.get("question", values.get("instruction", "")))
    values = {name: _cell(name, value) for name, value in values.items()}
    if values.get("messages"):
        _split_conversation(values)
    row = msgspec.convert(values, Row, strict=False)
    if not row.prompt.strip():
        raise BadInput("there is no prompt; give `prompt` or `messages`")
    if row.logprobs and len(row.tokens) != len(row.logprobs):
        raise BadInput("`tokens` and `logprobs` must be the same length")
    return row


def _cell(name: str, value: Any) -> Any:
    """A value as people and spreadsheets write it, in the form that `Row` takes."""
    if name == "score":
        return parse_score(value) if str(value).strip() else None
    if type(value) in (int, float) and name in (*_TEXT_COLUMNS, "known"):
        value = str(value)
    if not isinstance(value, str):
        return value
    if name in _NESTED_COLUMNS or (name == "known" and value.startswith("{")):
        try:
            return msgspec.json.decode(value)
        except msgspec.DecodeError:
            raise BadInput(f"`{name}` must hold JSON") from None
    if name == "known":
        return {"any": [part.strip() for part in value.split("|") if part.strip()]}
    if name in ("task", "label"):
        return _choice(name, value, Task if name == "task" else Side)
    if name == "seconds":
        # No answer takes a thousand, so a comma can only be a decimal one.
        return value.replace(",", ".").strip() or None
    return value


def _choice(name: str, value: str, choices: type[Task] | type[Side]) -> Task | Side | None:
    try:
        return choices(snake_case(value)) if value.strip() else None
    except ValueError:
        raise BadInput(f"`{name}` is {value[:40]!r}, not one of {', '.join(choices)}") from None


def _split_conversation(values: dict[str, Any]) -> None:
    """A conversation that ends with a reply is the request before it, and its reference."""
    messages = parse_messages(values["messages"])
    if messages[-1].role == "assistant":
        values["messages"] = values["messages"][:-1]
        values.setdefault("reference", messages[-1].text)
    values["prompt"] = ChatRequest(messages).prompt
