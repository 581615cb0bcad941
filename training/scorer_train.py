"""`greenroute train`: checks that the verdicts are enough, then fits, measures and saves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from greenroute.chat import Side
from greenroute.errors import BadInput
from greenroute.routing.scorers import Scorer, save_learned
from greenroute.routing.types import Task
from greenroute.training.datasets import Row
from greenroute.training.scorer_fit import Example, examples_of, fit_examples
from greenroute.training.scorer_report import Quality, cross_validate

MIN_PROMPTS = 50
MIN_OF_EACH_KIND = 10


class Trained(Struct, frozen=True):
    examples: int
    weak: int
    params_b: float
    rules: Quality
    learned: Quality
    scorer: Scorer
    # None for a dry run.
    saved_to: str | None
    notes: list[str]


def examples_of_labelled(rows: Sequence[Row]) -> list[Example]:
    """A row's score is its verdict. Without one, a label of `local` or `cloud` stands in."""
    stand_in = {Side.LOCAL: 5, Side.CLOUD: 1, None: None}
    return examples_of(structs.replace(row, score=row.score or stand_in[row.label]) for row in rows)


def train_scorer(examples: Sequence[Example], params_b: float, path: Path | None) -> Trained:
    """Write the scorer to `path`, unless that is None."""
    weak = sum(example.weak for example in examples)
    _require_enough(examples, weak)
    quality = cross_validate(examples, params_b)
    scorer = fit_examples(examples, params_b)
    if path is not None:
        try:
            save_learned(scorer, path)
        except OSError as error:
            raise BadInput(f"The scorer can't be written to {path}: {error.strerror}.") from None
    rules, learned = quality["rules"], quality["learned"]
    notes = _notes(examples, rules, learned)
    saved_to = None if path is None else str(path)
    return Trained(len(examples), weak, params_b, rules, learned, scorer, saved_to, notes)


def _require_enough(examples: Sequence[Example], weak: int) -> None:
    more = (
        "Rate more answers, run `greenroute calibrate` or `greenroute judge`, "
        "or give --dataset a file with a `score` or `label` column."
    )
    prompts = len({example.key for example in examples})
    if prompts < MIN_PROMPTS:
        raise BadInput(
            f"Too little data to train on: verdicts on {prompts} prompts, "
            f"where at least {MIN_PROMPTS} are needed. {more}"
        )
    if min(weak, len(examples) - weak) < MIN_OF_EACH_KIND:
        raise BadInput(
            f"The data is too one-sided to train on: {weak} weak and {len(examples) - weak} "
            f"acceptable answers, where at least {MIN_OF_EACH_KIND} of each are needed. {more}"
        )


def _notes(examples: Sequence[Example], rules: Quality, learned: Quality) -> list[str]:
    notes = []
    seen = Counter(example.signals.task for example in examples)
    if unseen := [task for task in Task if not seen[task] and task not in ("image", "unknown")]:
        notes.append(f"No verdicts on {', '.join(unseen)}: these keep the rules' ranking.")
    if any(example.thumb for example in examples):
        notes.append(
            "Thumbs cover only answers that were kept local, so they rank prompts but don't set "
            "how much is kept. `greenroute calibrate` gathers verdicts on the rest."
        )
    if learned.auroc <= rules.auroc:
        notes.append("On this data the learned scorer ranks no better than the rules.")
    return notes
