import csv
import io
import json
import os
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.store.export import read_export, safe_cell, write_csv
from greenroute.store.records import Source, Verdict
from tests.fakes.outcomes import log


def test_json_lines_hold_everything_about_each_request(store, cli):
    retried = log(store, "retried", prompt="=1+1\n\u2028é\x00", features={"numbers": 2.0})
    log(store, "failed", background=True)
    store.vote(retried.id, "up")
    store.verdicts.add([Verdict.on(retried, Source.JUDGE, False, datetime.now(UTC), 2)])

    first, second = map(json.loads, cli("export").stdout_bytes.splitlines())
    assert first["prompt"] == first["messages"][0]["text"] == "=1+1\n\u2028é\x00"
    assert (first["id"], first["answer"], first["draft"]) == (retried.id, "Canberra.", "Sydney.")
    assert (first["rating"], first["score"], first["retried"]) == ("up", 2, True)
    assert first["saved_wh"] == retried.saved.energy_wh < 0
    assert first["signals"]["features"] == {"numbers": 2}
    assert [attempt["ending"] for attempt in first["attempts"]] == ["doubted", "delivered"]
    assert (first["check_passed"], second["check_passed"]) == (False, None)
    assert (second["served_by"], second["background"]) == (None, True)


def test_csv_guards_text_and_leaves_numbers_as_numbers(store, cli, tmp_path):
    log(store, "retried", prompt="=SUM(A1:A9)", answer='- "one",\r\n- twö', local_model="@m")
    store.flush()
    file = tmp_path / "log.CSV"
    assert "Wrote 1 request " in cli("export", "-o", file).stderr

    assert file.read_bytes().startswith(b"\xef\xbb\xbf")
    [row] = csv.DictReader(io.StringIO(file.read_bytes().decode("utf-8-sig"), newline=""))
    assert (row["prompt"], row["answer"]) == ("'=SUM(A1:A9)", '\'- "one",\r\n- twö')
    assert float(row["saved_wh"]) < 0
    assert cli("export", "--format", "csv").stdout_bytes == file.read_bytes()[3:]
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


@given(st.text("=+-@＝\t\r\n \x00'a1"))
def test_no_cell_starts_like_a_formula_and_no_text_is_lost(text):
    cell = safe_cell(text)
    assert not cell.lstrip().startswith(tuple("=+-@＝"))
    assert not cell.startswith(tuple("\t\r\n"))
    assert cell in (shown := text.replace("\x00", "\ufffd"), "'" + shown)


@pytest.mark.parametrize("character", ["a", "😀"])
def test_a_cell_too_long_for_a_spreadsheet_is_cut_and_says_so(character):
    cell = safe_cell("a" + character * 40_000)
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert cell.endswith("the JSON Lines export has it all]")


def test_since_and_retention_leave_out_old_requests(sqlite_store, cli, monkeypatch):
    now = datetime.now(UTC)
    for age in (20, 10, 0):
        log(sqlite_store, created_at=now - timedelta(days=age))
    sqlite_store.flush()
    assert cli("export", "--since", (now - timedelta(days=5)).date()).stdout.count("\n") == 1
    monkeypatch.setenv("GREENROUTE_RETENTION_DAYS", "15")
    assert cli("export", "--json").stdout.count("\n") == 2


def test_a_request_without_text_exports_none(open_store, cli):
    store = open_store(store_text=False)
    log(store)
    store.flush()
    line = json.loads(cli("export").stdout)
    assert (line["prompt"], line["answer"], line["messages"]) == (None, None, None)


def test_a_bad_destination_is_refused(sqlite_store, cli, tmp_path):
    log(sqlite_store)
    sqlite_store.flush()
    assert "Can't write" in cli("export", "-o", tmp_path / "none" / "log.csv").stderr
    assert "the database itself" in cli("export", "-o", sqlite_store.database.file).stderr
    assert sqlite_store.requests.count() == 1


def test_memory_does_not_grow_with_the_log(sqlite_store):
    peaks = []
    for more in (600, 2400):
        for _ in range(more):
            log(sqlite_store, answer="word " * 200)
        sqlite_store.flush()
        with Path(os.devnull).open("w") as nowhere:
            tracemalloc.start()
            write_csv(read_export(sqlite_store.database), nowhere)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
