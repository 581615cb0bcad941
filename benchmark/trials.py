"""A benchmark row with what the router did about it, and the file that keeps a run's trials."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from greenroute.errors import BadInput
from greenroute.footprint.accounting import NOTHING, Footprint
from greenroute.routing.types import Task
from greenroute.training.datasets import Row, write_rows


class Handling(Struct, frozen=True, kw_only=True):
    """How the router dealt with a prompt. With no cloud to use, how it would have."""

    task: Task
    # The local model was asked, and its answer stood.
    tried: bool
    kept: bool
    reason: str
    # What the router's own local attempt cost, kept or not.
    local_seconds: float = 0.0
    local_spent: Footprint = NOTHING
    # None when the request should have ended in the cloud and did not.
    latency: float | None = None
    cloud_answer: str | None = None
    # The local answer that the cloud replaced, which may have been stopped early.
    draft: str | None = None


class Trial(Row, frozen=True, kw_only=True, omit_defaults=True):
    """Still a `Row`, so a results file is a dataset for `compare` and `train`."""

    handling: Handling


class Results:
    """Trials by prompt. Each is on disk once it is added, so a run can be cut off anywhere."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.trials: dict[str, Trial] = {}

    def add(self, trial: Trial) -> None:
        self.trials[trial.key] = trial
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(trial) + b"\n")

    def load(self) -> None:
        data = self.path.read_bytes() if self.path.exists() else b""
        *lines, unfinished = data.split(b"\n")
        try:
            # Only a file that has whole trials can have been cut off in the middle of another.
            for line in lines or filter(None, [unfinished]):
                trial = msgspec.json.decode(line, type=Trial)
                self.trials[trial.key] = trial
        except msgspec.DecodeError as error:
            raise BadInput(
                f"{self.path} is not a results file of `greenroute bench` ({error}). "
                "Choose another --output."
            ) from None

    def tidy(self) -> None:
        """Leave one whole line for each prompt."""
        draft = self.path.with_name(f"{self.path.name}.new")
        write_rows(draft, self.trials.values())
        draft.replace(self.path)

    def set_aside(self) -> None:
        if self.trials:
            self.path.rename(self.path.with_stem(f"{self.path.stem}-{time.time_ns() // 10**6}"))
            self.trials.clear()


@contextmanager
def open_results(path: Path, *, fresh: bool = False) -> Iterator[Results]:
    """`fresh` starts again, and keeps the earlier run under another name."""
    if path.suffix.lower() != ".jsonl":
        raise BadInput(f"Results are written as JSON Lines, so {path} must end in .jsonl.")
    results = Results(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", blocking=False):
            results.load()
            if fresh:
                results.set_aside()
            results.tidy()
            try:
                yield results
            finally:
                results.tidy()
    except Timeout:
        raise BadInput(f"Another benchmark run is writing {path}.") from None
    except OSError as error:
        raise BadInput(f"Can't write {path}: {error.strerror}.") from None
