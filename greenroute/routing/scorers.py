"""The two scorers. Both add weighted features to a task's base; only their numbers differ."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from greenroute.routing.shipped import DATA
from greenroute.routing.types import Part, Signals, Task
from greenroute.routing.weights import BASES, WEIGHTS

# Raised whenever a feature changes its meaning, which makes older weights wrong.
FORMAT_VERSION = 1
SCORER_FILE = "scorer.json"
# Above zero, so that a limit can always be set below the easiest prompt.
_FLOOR = 0.02
_LABELS = {name: name.replace("_", " ") for name in WEIGHTS}
_BASE_LABELS = {task: f"{task.replace('_', ' ')} base" for task in Task}


class Scorer(Struct, frozen=True):
    name: str
    bases: Mapping[Task, float]
    weights: Mapping[str, float]
    version: int

    def score(self, signals: Signals) -> tuple[float, tuple[Part, ...]]:
        """Complexity from 0 to 1, and the contributions that it's the sum of."""
        total = self.bases[signals.task]
        parts = [Part(_BASE_LABELS[signals.task], total)]
        for name, value in signals.features.items():
            # A logged request may hold a feature that has since been dropped.
            if thousandths := round(self.weights.get(name, 0.0) * value * 1000):
                total += thousandths / 1000
                parts.append(Part(_LABELS[name], thousandths / 1000))
        if not _FLOOR <= total <= 1:
            held = _FLOOR if total < _FLOOR else 1.0
            parts.append(Part("end of the scale", round(held - total, 3)))
            total = held
        return round(total * 1000) / 1000, tuple(parts)


RULES = Scorer("rules", BASES, WEIGHTS, FORMAT_VERSION)


def load_learned(home: Path | None = None) -> tuple[Scorer, str | None]:
    """The user's own learned scorer, else the shipped one; or the rules, and why."""
    path = home / SCORER_FILE if home and (home / SCORER_FILE).exists() else DATA / SCORER_FILE
    try:
        scorer = msgspec.json.decode(path.read_bytes(), type=Scorer)
    except (OSError, ValueError, RecursionError) as error:
        problem: str | None = f"is damaged ({error})"
    else:
        problem = _mismatch(scorer)
        if problem is None:
            return scorer, None
    return RULES, (
        f"The learned scorer {path} {problem}, so the rules are scoring. "
        "Run `greenroute train` again, or delete the file."
    )


def save_learned(scorer: Scorer, path: Path) -> None:
    """Write the scorer so that a reader sees the old file or the new one, never half."""
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(scorer)) + b"\n")
    draft.replace(path)


def _mismatch(scorer: Scorer) -> str | None:
    if scorer.version != FORMAT_VERSION:
        return f"has version {scorer.version}, where this GreenRoute reads {FORMAT_VERSION}"
    if scorer.name != "learned":
        return "is not a learned scorer"
    if odd := (scorer.weights.keys() ^ WEIGHTS.keys()) | (scorer.bases.keys() ^ BASES.keys()):
        return f"was fitted to other signals ({', '.join(sorted(odd)[:5])})"
    if any(abs(number) > 10 for number in (*scorer.bases.values(), *scorer.weights.values())):
        return "is damaged (a weight is out of range)"
    return None
