from pathlib import Path
from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json, print_table
from greenroute.cli.tuned import open_tuning

if TYPE_CHECKING:
    from greenroute.training.scorer_fit import Example
    from greenroute.training.scorer_train import Trained


@click.command()
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Benchmark results, or CSV or JSON Lines with `prompt` and `score` or `label`.",
)
@click.option("--builtin", is_flag=True, help="Use the recorded SmolLM2 1.7B benchmark results.")
@click.option("--log", "use_log", is_flag=True, help="Use the log's verdicts as well as those.")
@click.option("--dry-run", is_flag=True, help="Report, and save nothing.")
@click.option(
    "--model",
    "model_name",
    help="Whose answers to fit to.  [default: the file's, or the one in use]",
)
@json_option
def train(
    datasets: tuple[Path, ...],
    builtin: bool,
    use_log: bool,
    dry_run: bool,
    model_name: str | None,
    as_json: bool,
) -> None:
    """Fit the learned scorer, by default to the log's thumbs and scores."""
    import asyncio

    from greenroute.routing.scorers import SCORER_FILE
    from greenroute.settings import load_settings
    from greenroute.training.datasets import builtin_results, read_rows
    from greenroute.training.recorded import answered_by, size_named_by
    from greenroute.training.scorer_train import examples_of_labelled, train_scorer

    files = [read_rows(path) for path in datasets] + ([builtin_results()] if builtin else [])
    # A file that names no model is taken to be about the chosen one.
    rows = [
        row
        for file in files
        for row in answered_by(file, model_name if any(row.model for row in file) else None)
    ]
    examples, params_b = examples_of_labelled(rows), size_named_by(rows)
    use_log = use_log or not (datasets or builtin)
    if use_log or not params_b:
        logged, params_b = asyncio.run(_from_service(model_name, use_log))
        examples += logged
    path = None if dry_run else load_settings().make_home() / SCORER_FILE
    result = train_scorer(examples, params_b, path)
    if as_json:
        print_json(result)
    else:
        _show(result)


async def _from_service(model_name: str | None, use_log: bool) -> "tuple[list[Example], float]":
    """The local model's verdicts, if they are wanted, and its size."""
    from greenroute.training.scorer_fit import examples_of_verdicts
    from greenroute.tuning.table import one_per_answer

    async with open_tuning(model_name) as (service, model):
        verdicts = service.store.verdicts.read(model=model.name, signals=True) if use_log else ()
        return examples_of_verdicts(one_per_answer(verdicts)), model.params_b


def _show(result: "Trained") -> None:
    rules, learned = result.rules, result.learned
    print_table(
        ("Cross-validated", "AUROC", "Brier score", "Calibration error"),
        (
            (
                name,
                f"{q.auroc:.3f} ± {q.auroc_margin:.3f}",
                f"{q.brier:.3f}",
                f"{q.calibration_error:.3f}",
            )
            for name, q in (("rules", rules), ("learned", learned))
        ),
        title=f"{result.examples:,} verdicts, {result.weak:,} weak; a {result.params_b:.3g}B model",
    )
    print_table(
        ("Weak, by fifth", "Rules predict", "Observed", "Learned predicts", "Observed"),
        (
            (
                fifth,
                *(f"{share:.0%}" for b in bands for share in (b.predicted_weak, b.observed_weak)),
            )
            for fifth, *bands in zip(
                ("safest", "2", "3", "4", "riskiest"),
                rules.calibration,
                learned.calibration,
                strict=True,
            )
        ),
    )
    for note in result.notes:
        click.echo(note)
    if result.saved_to:
        click.echo(f"Saved {result.saved_to}. Start the server with GREENROUTE_SCORER=learned.")
    else:
        click.echo("A dry run: nothing was saved.")
