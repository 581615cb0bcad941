"""Results as tables of text, which the terminal and the HTML report both show."""

from typing import TYPE_CHECKING, NamedTuple

from greenroute.benchmark.summary import Miss, Quality, Saving, Summary

if TYPE_CHECKING:
    from greenroute.benchmark.comparison import Comparison, Disagreement, Estimate

_NONE = "-"
_PROMPT_CHARS = 70
_LATENCIES = {
    "kept": "Answered locally",
    "retried": "Retried in the cloud",
    "cloud": "Sent straight to the cloud",
    "local_model_alone": "The local model on every prompt",
}


class Table(NamedTuple):
    headers: tuple[str, ...]
    rows: list[tuple[object, ...]]
    title: str


def summary_tables(summary: Summary) -> list[Table]:
    tables = [
        _overview(summary),
        Table(
            ("Prompts that were", "Count", "Scored", "Acceptable", "Mean score"),
            [("Kept local", *_quality(summary.kept)), ("Sent away", *_quality(summary.sent_away))],
            "The local model's answers",
        ),
        Table(
            ("Task", "Prompts", "Kept", "Retried", "Acceptable if kept", "Acceptable if sent away"),
            [
                (
                    task,
                    result.prompts,
                    result.kept.prompts,
                    result.retried,
                    _percent(result.kept.acceptable_share),
                    _percent(result.sent_away.acceptable_share),
                )
                for task, result in summary.tasks.items()
            ],
            "By task",
        ),
        Table(
            ("", "Energy", "Water", "CO2e", "Break-even"),
            [
                (name, *_saving(saving))
                for name, saving in (
                    ("With retries", summary.with_retries),
                    ("Without retries", summary.without_retries),
                )
                if saving
            ],
            "Saved against sending everything to the cloud",
        ),
        Table(
            ("", "Count", "Median", "90th percentile"),
            [
                (_LATENCIES[name], spread.count, f"{spread.median:.2f} s", f"{spread.p90:.2f} s")
                for name, spread in summary.latency.items()
            ],
            "Latency",
        ),
    ]
    return [table for table in tables if table.rows]


def miss_table(misses: list[Miss]) -> Table:
    return Table(
        ("Id", "Prompt", "Label", "Score", "Why"),
        [(_line(m.id), _line(m.prompt), m.label, m.score or _NONE, m.reason) for m in misses],
        "Where the route and the label differ",
    )


def strategy_table(comparison: "Comparison") -> Table:
    at_share = f"Weak at {comparison.share:.0%} local"
    return Table(
        ("Strategy", "Local", "Weak", "Thrown away", "Energy saved", at_share, "AUROC"),
        [
            (
                line.name,
                _percent(line.local_share),
                _estimate(line.weak, ".0%"),
                _percent(line.discarded_share),
                _percent(line.energy_saved),
                _estimate(line.weak_at_share, ".0%"),
                _estimate(line.auroc, ".2f"),
            )
            for line in comparison.lines
        ],
        f"{comparison.verdicts:,} answers from {comparison.model}, "
        f"{comparison.weak_share:.0%} of them weak (95% intervals in brackets)",
    )


def disagreement_table(disagreements: list["Disagreement"], most: int) -> Table:
    right = sum((d.rules == "local") != d.weak for d in disagreements)
    return Table(
        ("Prompt", "Task", "Rules", "Learned", "Local answer"),
        [
            (
                "(text not stored)" if d.prompt is None else _line(d.prompt),
                d.task,
                d.rules,
                d.learned,
                "weak" if d.weak else "acceptable",
            )
            for d in disagreements[:most]
        ],
        f"The rules and the learned scorer disagree on {len(disagreements):,}; the rules are right "
        f"on {right:,}" + (f" (the {most} widest gaps)" if len(disagreements) > most else ""),
    )


def _overview(summary: Summary) -> Table:
    labels = summary.labels
    rows: list[tuple[object, ...]] = [
        ("Kept local", _percent(summary.local_share)),
        ("Tried locally, then retried in the cloud", _percent(summary.retried_share)),
    ]
    if labels.labelled:
        rows += [
            ("Route agrees with the label", _percent(labels.agreement)),
            ("Prompts labelled local that were kept", _percent(labels.local_labels_kept)),
            ("Labelled local, sent away", labels.sent_but_labelled_local),
            ("Labelled cloud, kept local", labels.kept_but_labelled_cloud),
        ]
    if labels.task_agreement is not None:
        rows.append(("Task type agrees with the label", _percent(labels.task_agreement)))
    if summary.tokens_per_second:
        rows.append(("Local tokens a second", f"{summary.tokens_per_second:.1f}"))
    return Table((f"{summary.prompts:,} prompts", summary.model), rows, "")


def _quality(quality: Quality) -> tuple[object, ...]:
    mean = _NONE if quality.mean_score is None else f"{quality.mean_score:.2f}"
    return quality.prompts, quality.scored, _percent(quality.acceptable_share), mean


def _saving(saving: Saving) -> tuple[str, ...]:
    saved, share, watts = saving.saved, saving.share, saving.break_even_watts
    return (
        f"{saved.energy_wh:,.1f} Wh ({share.energy_wh:.0%})",
        f"{saved.water_ml:,.1f} mL ({share.water_ml:.0%})",
        f"{saved.co2_g:,.2f} g ({share.co2_g:.0%})",
        _NONE if watts is None else f"{watts:,.0f} W",
    )


def _percent(share: float | None) -> str:
    return _NONE if share is None else f"{share:.0%}"


def _estimate(estimate: "Estimate | None", style: str) -> str:
    if estimate is None:
        return _NONE
    low = format(estimate.low, style).removesuffix("%")
    return f"{estimate.value:{style}} ({low}-{estimate.high:{style}})"


def _line(text: str) -> str:
    """One short line, with nothing in it that a terminal would act on."""
    start = " ".join(text[: 4 * _PROMPT_CHARS].split())
    start = "".join(char if char.isprintable() else "?" for char in start)
    return start if len(start) <= _PROMPT_CHARS else f"{start[: _PROMPT_CHARS - 3]}..."
