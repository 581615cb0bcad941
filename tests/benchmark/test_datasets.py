import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.errors import BadInput
from greenroute.routing.types import Task
from greenroute.training.datasets import (
    Known,
    Row,
    builtin_prompts,
    builtin_results,
    read_rows,
    write_rows,
)


@pytest.fixture
def read(tmp_path):
    def read(text, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_rows(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'prompt,task,score\n"Hi, you",short_code,4\n',
        "\ufeffPrompt;Task;Score\r\nHi, you;Short code;4,0\r\n",
        "prompt;task;score\nHi, you;short_code;4/5\n",
        '{"prompt": "Hi, you", "task": "short_code", "score": 4.5}\n',
        "prompt\ttask\tscore\nHi, you\tshort-code\t4\n",
        'My prompts,,\n\n,,\nprompt,task,score\n,,\n"Hi, you",short_code,4\n\n',
        'score, notes, question, task\n4, none, "Hi, you", short_code\n',
        '{"Prompt": "Hi, you", "task": "short_code", "score": 4.0, "label": null}\n\n',
    ],
)
def test_the_same_row_is_read_however_it_was_saved(read, text):
    [row] = read(text)
    assert (row.prompt, row.task, row.score) == ("Hi, you", "short_code", 4)


def test_gzip_and_json_arrays_are_read(read):
    assert read(gzip.compress(b"prompt\nhello\n"), "rows.csv.gz")[0].prompt == "hello"
    assert read('[{"prompt": "hello"}]', "rows.json")[0].prompt == "hello"


def test_commas_in_a_single_column_are_text(read):
    assert read("prompt\nWell, hello, you\n")[0].prompt == "Well, hello, you"


def test_a_cell_can_be_long_and_span_lines(read):
    prompt = "line\n" * 50_000 + "end"
    assert read(f'prompt,task\n"{prompt}",qa\n')[0].prompt == prompt


def test_a_plain_known_answer_lists_alternatives(read):
    assert read("prompt,known\nSides?,six | 6\n")[0].known == Known(any=("six", "6"))


def test_a_closing_reply_becomes_the_reference(read):
    turns = [("user", "A?"), ("assistant", "a"), ("user", "B?"), ("assistant", "b")]
    line = json.dumps({"messages": [{"role": role, "content": text} for role, text in turns]})
    [row] = read(line, "rows.jsonl")
    assert (row.prompt, row.reference) == ("B?", "b")
    assert [message.text for message in row.request.messages] == ["A?", "a", "B?"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("prompt,task\n", "no rows"),
        ("text,task\nhi,qa\n", "column named prompt"),
        ("prompt,prompt\na,b\n", "two columns named prompt"),
        ('prompt,task\n"two\nlines",qa\nhi,poetry\n', "line 4: `task` is 'poetry'"),
        ("prompt,score\nhi,9\n", "line 2: `score` is '9', not a number from 1 to 5"),
        ("prompt,task\nWell, hello,qa\n", "line 2: it has more cells"),
        ('prompt,task\n"never closed,qa\nnext,qa\n', "line 2: unexpected end"),
        ("prompt,task\n,qa\n", "line 2: there is no prompt"),
        ('{"prompt": "a"}\n{"prompt": \n', "line 2: expected one JSON object"),
        ('{"prompt": "a", "logprobs": [-1.0]}', "same length"),
        ('{"messages": [{"role": "nobody"}]}', "line 1"),
        ("prompt\ncafé\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(BadInput, match=message):
        read(text)


def test_a_missing_or_damaged_file_is_named(read, tmp_path):
    with pytest.raises(BadInput, match=r"Can't read .*absent"):
        read_rows(tmp_path / "absent.csv")
    with pytest.raises(BadInput, match="Can't read"):
        read(gzip.compress(b"prompt\nhello\n")[:-8], "rows.csv.gz")


@given(st.lists(st.text().filter(str.strip), min_size=1, max_size=5))
def test_written_rows_read_back_unchanged(tmp_path_factory, prompts):
    rows = [Row(id=str(n), prompt=text, answer=text, score=3) for n, text in enumerate(prompts)]
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl.gz"
    write_rows(path, rows)
    assert read_rows(path) == rows


def test_the_built_in_prompts_are_distinct_labelled_and_cover_every_task():
    rows = builtin_prompts()
    assert len({row.key for row in rows}) == len({row.id for row in rows}) == len(rows) >= 300
    assert all(row.label and row.reference for row in rows)
    assert {row.task for row in rows} == set(Task) - {Task.UNKNOWN}


def test_the_recording_answers_every_built_in_text_prompt():
    asked = [(row.key, row.label, row.known) for row in builtin_prompts() if row.task != "image"]
    results = builtin_results()
    assert [(row.key, row.label, row.known) for row in results] == asked
    assert all(row.score and row.logprobs and row.seconds for row in results)
