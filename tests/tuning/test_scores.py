import pytest

from greenroute.errors import BadInput
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.training.scores import import_scores
from tests.fakes.outcomes import log


@pytest.fixture
def store(tmp_path):
    with Store(Settings(home=tmp_path / "home")) as opened:
        yield opened


@pytest.fixture
def load(store, tmp_path):
    """Imports a file in which <a> and <b> stand for the ids of two local answers."""
    a, b = log(store).id, log(store).id

    def load(text):
        path = tmp_path / "scores.txt"
        path.write_text(text.replace("<a>", a).replace("<b>", b), encoding="utf-8")
        return import_scores(store, path)

    return load


def stored(store):
    return sorted((verdict.score, verdict.acceptable) for verdict in store.verdicts.read())


@pytest.mark.parametrize(
    "text",
    [
        "id,score\n<a>,4\n<b>,3\n",
        '{"id": "<a>", "score": 4}\n{"id": "<b>", "score": 3.5}\n',
        "Scores for May\n\nScore;Request ID;Note\n4,0;<a>;fine\n;;\n3/5;<b>;\n",
    ],
)
def test_scores_are_read_as_people_write_them(store, load, text):
    assert load(text).scored == 2
    assert stored(store) == [(3, False), (4, True)]


def test_importing_again_changes_only_the_scores_that_changed(store, load):
    load("id,score\n<a>,4\n<b>,3\n")
    assert load("id,score\n<a>,4\n<b>,5\n").scored == 1
    assert stored(store) == [(4, True), (5, True)]


def test_rows_that_cannot_count_are_reported(store, load):
    cloud, retried = log(store, "cloud").id, log(store, "retried").id
    result = load(f"id,score\n<a>,2\n<b>,\n{cloud},1\n{retried},5\nlost,5\n")
    assert stored(store) == [(2, False)]
    assert result.skipped == {
        "It has no score.": 1,
        "It was not answered locally.": 2,
        "Its id is not in the log.": 1,
    }


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("<a>,5\n<b>,7", "line 3: `score` is '7'"),
        ("<a>,5\n<b>,good", "line 3: `score` is 'good'"),
        ("<a>,5\n<b>,nan", "line 3: `score` is 'nan'"),
        ("<a>,5\n,4", "line 3: there is no `id`"),
        ("<a>,5\n<a>,1", "line 3: .* was given 5"),
        ("lost,5", "None of the ids"),
        ("<a>,", "no row with a `score`"),
    ],
)
def test_a_bad_file_is_refused_whole_and_the_cause_named(store, load, rows, problem):
    with pytest.raises(BadInput, match=problem):
        load(f"id,score\n{rows}\n")
    assert stored(store) == []
