"""Import scores that were given elsewhere to logged answers."""

from pathlib import Path

from greenroute.chat import Side
from greenroute.errors import BadInput
from greenroute.store import Store
from greenroute.store.records import Source
from greenroute.training.datasets import parse_score
from greenroute.training.judging import Scored, scored_verdict
from greenroute.training.records import Record, read_records

_ID_COLUMNS = ("id", "request_id", "completion_id")
# Requests are looked up this many at a time, so that their text is never all in memory.
_BATCH = 500


def import_scores(store: Store, path: Path) -> Scored:
    """A file with a bad row stores nothing, and importing one twice changes nothing."""
    result = Scored()
    scores = _read_scores(path, result)
    store.flush()
    imported = {verdict.key: verdict.score for verdict in store.verdicts.read(source=Source.IMPORT)}
    # Ids sort by time. In the file's own order, one sorted by score would look like a trend.
    ids = sorted(scores)
    found = 0
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        logged = store.requests.find(batch)
        found += len(logged)
        verdicts = []
        for id in batch:
            if id not in logged:
                result.skip("Its id is not in the log.")
            elif (outcome := logged[id].outcome).served_by is not Side.LOCAL:
                result.skip("It was not answered locally.")
            elif outcome.signals.background:
                result.skip("It was an app's housekeeping call.")
            elif imported.get(id) == scores[id]:
                result.skip("It has been imported before.")
            else:
                verdicts.append(scored_verdict(outcome, Source.IMPORT, scores[id]))
                result.add(scores[id])
        store.verdicts.add(verdicts)
    if not found:
        raise BadInput(
            f"None of the ids in {path} is in the log. Start from `greenroute export`, "
            "and add a `score` column."
        )
    return result


def _read_scores(path: Path, result: Scored) -> dict[str, int]:
    scores: dict[str, int] = {}
    for record in read_records(path, ("score",)):
        if not str(record.values.get("score", "")).strip():
            result.skip("It has no score.")
            continue
        try:
            id, score = _id(record), parse_score(record.values["score"])
            if scores.setdefault(id, score) != score:
                raise BadInput(f"{id[:80]} was given {scores[id]} further up, and {score} here")
        except BadInput as error:
            raise BadInput(f"{path}, line {record.line}: {error}. Nothing was imported.") from None
    if not scores:
        raise BadInput(f"{path} has no row with a `score`.")
    return scores


def _id(record: Record) -> str:
    for column in _ID_COLUMNS:
        if id := str(record.values.get(column, "")).strip():
            return id
    raise BadInput("there is no `id` to say which answer was scored")
