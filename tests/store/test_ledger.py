import json
from datetime import UTC, datetime, timedelta, timezone

from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec.structs import astuple
from pytest import approx

from greenroute.chat import Side
from greenroute.footprint.accounting import NOTHING
from greenroute.routing.types import Task
from greenroute.store.records import Agreement, Source, Thumbs, Verdict
from tests.fakes.outcomes import log

REQUEST = st.fixed_dictionaries(
    {
        "way": st.sampled_from(["local", "cloud", "retried", "failed"]),
        "task": st.sampled_from(Task),
        "seconds": st.floats(0, 100),
        "watts": st.floats(0, 400),
        "measured": st.booleans(),
        "tokens": st.integers(0, 2000),
        "background": st.booleans(),
    }
)


@hypothesis_settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(REQUEST, max_size=12))
def test_the_sums_always_equal_the_log(store, requests):
    for request in requests:
        log(store, **request)
    stats = store.stats()
    for totals, background in ((stats, False), (stats.background, True)):
        outcomes = [logged.outcome for logged in store.requests.read(background=background)]
        sides = [o.served_by for o in outcomes]
        local = [a for o in outcomes for a in o.attempts if a.side is Side.LOCAL]
        assert (totals.requests, totals.local, totals.cloud, totals.unanswered) == (
            len(outcomes),
            *map(sides.count, (Side.LOCAL, Side.CLOUD, None)),
        )
        assert totals.retried == sum(o.retried for o in outcomes)
        for name in ("spent", "baseline", "saved"):
            expected = sum((getattr(o, name) for o in outcomes), NOTHING)
            assert astuple(getattr(totals, name)) == approx(astuple(expected), abs=1e-9)
        assert astuple(totals.local_spent) == approx(
            astuple(sum((a.spent for a in local), NOTHING))
        )
        assert totals.measured_seconds == approx(sum(a.seconds for a in local if a.measured))
        assert totals.local_tokens + totals.cloud_tokens == sum(
            o.attempts[-1].output_tokens for o in outcomes if o.served_by
        )
    assert sum(totals.requests for totals in store.ledger.by_task().values()) == stats.requests


def test_days_are_utc_days_and_quiet_ones_are_listed(store):
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    in_tokyo = (midnight - timedelta(days=1, seconds=1)).astimezone(timezone(timedelta(hours=9)))
    log(store, "retried", created_at=in_tokyo)
    store.vote(log(store, created_at=midnight).id, "up")

    days = store.ledger.daily(None)
    assert [(d.requests, d.retried, d.thumbs.up) for d in days] == [(1, 1, 0), (0, 0, 0), (1, 0, 1)]
    assert days[-1].day == midnight.date()
    assert store.ledger.daily(7)[-3:] == days
    assert (store.stats(days=2).requests, store.stats(days=3).requests) == (1, 2)


def test_rules_and_learned_are_compared_on_requests_and_their_verdicts(store):
    split = {"rules": (0.2, Side.LOCAL), "learned": (0.6, Side.CLOUD)}
    store.vote(log(store).id, "up")
    store.vote(log(store, scorers=split).id, "down")
    store.vote(log(store, "cloud").id, "down")
    trial = log(store, scorers=split)
    store.verdicts.add([Verdict.on(trial, Source.CALIBRATION, True, datetime.now(UTC))])
    log(store, scorers={"rules": (0.2, Side.LOCAL)})
    assert store.stats().thumbs == Thumbs(up=1, down=2)
    assert store.ledger.agreement() == [
        Agreement(Side.LOCAL, Side.LOCAL, 1, 1, 0),
        Agreement(Side.LOCAL, Side.CLOUD, 2, 0, 1),
        Agreement(Side.CLOUD, Side.LOCAL, 0, 0, 0),
        Agreement(Side.CLOUD, Side.CLOUD, 1, 0, 0),
    ]


def test_the_stats_command_reports_the_worked_example(store, cli):
    for way in ["local"] * 35 + ["cloud"] * 25:
        log(store, way, seconds=222.4 / 35)
    log(store, background=True)
    store.flush()
    shown = " ".join(cli("stats").output.split())
    assert "all 60 35 (58%) 25 0 0" in shown
    assert "Energy 7.54 Wh 14.4 Wh 6.86 Wh 48% less" in shown
    assert "25 W (estimated); it saves energy below 136 W" in shown
    assert "background calls, 1 in all" in shown
    printed = json.loads(cli("stats", "--json").output)
    assert (printed["requests"], printed["tasks"]["qa"]["local"]) == (60, 35)
    assert printed["saved"]["water_ml"] == approx(9.1)


def test_the_stats_command_shows_a_loss_as_a_loss(sqlite_store, cli):
    assert cli("stats").output == "No requests yet.\n"
    log(sqlite_store, "retried", seconds=36, watts=24, measured=True)
    sqlite_store.flush()
    shown = " ".join(cli("stats").output.split())
    assert "-0.24 Wh 100% more" in shown
    assert "24 W (measured for 100% of the time)" in shown
