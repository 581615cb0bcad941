"""Single Python calls: the decision, the answer check and the privacy gate."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import TypeVar

from msgspec.structs import replace

from greenroute import Router
from greenroute.benchmark.peers import load_peers
from greenroute.benchmark.speed import Figure
from greenroute.chat import ChatRequest
from greenroute.privacy.gate import Gate
from greenroute.quality.check import check_answer
from greenroute.quality.profile import shipped_profile
from greenroute.routing.signals import read_signals
from greenroute.routing.types import LocalModel
from greenroute.settings import Settings
from greenroute.training.datasets import builtin_results

T = TypeVar("T")
# Shapes of text that make careless patterns backtrack.
_AWKWARD = ("a", " ", '"', "1", "1 + ", "\n", "```\n", "a: ", "write ", "((", "字")


def measure(folder: Path) -> Iterator[Figure]:
    rows = builtin_results()
    prompts = [row.prompt for row in rows]
    prose = "\n\n".join(row.answer or "" for row in rows) * 4
    pastes = {
        label: [f"Summarise this:\n\n{prose[n * 997 :][:size]}" for n in range(20)]
        for label, size in (("6 kB", 6_000), ("200 kB", 200_000))
    }
    peers = {peer.name: peer.judge for peer in load_peers()}

    def against(name: str, ours: list[float], peer: str, inputs: list[str]) -> Figure:
        if peer not in peers:
            return Figure(name, median(ours), "µs")
        return Figure(name, median(ours), "µs", peer, median(_time(peers[peer], inputs)))

    decide = Router(1.7).decide
    everyday = _time(decide, prompts)
    yield against("Decision", everyday, "LiteLLM heuristic", prompts)
    yield Figure("Decision, 99th percentile", quantiles(everyday, n=100)[-1], "µs")
    learned = _time(Router(1.7, scorer="learned").decide, prompts)
    yield against("Decision, learned scorer", learned, "LiteLLM heuristic", prompts)
    for label, texts in pastes.items():
        yield against(f"Decision, {label}", _time(decide, texts), "Wayfinder", texts)
    awkward = [median(_time(decide, [unit * (200_000 // len(unit))])) for unit in _AWKWARD]
    yield Figure("Decision, slowest awkward 200 kB", max(awkward), "µs")

    profile = shipped_profile(LocalModel("smollm2:1.7b", 1.7))
    for label, fewest, most in (("under 100", 1, 99), ("400 to 512", 400, 512)):
        cases = [
            (row.request, read_signals(row.request), replace(row.local_answer, finish="stop"))
            for row in rows
            if fewest <= len(row.local_answer.tokens) <= most
        ]
        # An answer that a hard rule fails, as for being cut off, skips most of the work.
        weighed = [case for case in cases if not check_answer(*case, profile).rules]
        checks = _time(lambda case: check_answer(*case, profile), weighed)
        yield Figure(f"Answer check, {label} tokens", median(checks), "µs")

    scan = Gate(Settings(home=folder)).scan
    for label, texts in (("everyday", prompts), ("200 kB", pastes["200 kB"])):
        scans = _time(scan, [ChatRequest.of(text) for text in texts])
        yield Figure(f"Privacy gate, {label}", median(scans), "µs")


def _time(call: Callable[[T], object], inputs: Sequence[T], rounds: int = 5) -> list[float]:
    """Microseconds for each call, after one round to warm up."""
    times = []
    for value in [*inputs] * (rounds + 1):
        began = perf_counter()
        call(value)
        times.append((perf_counter() - began) * 1e6)
    return times[len(inputs) :]
