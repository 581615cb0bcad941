from typing import TYPE_CHECKING

import click

from greenroute.cli.output import json_option, print_json
from greenroute.cli.tuned import open_tuning

if TYPE_CHECKING:
    from greenroute.store.records import Rating
    from greenroute.tuning.views import Moved

_RATINGS: "dict[str, Rating | None]" = {"up": "up", "down": "down", "none": None}


@click.command()
@click.argument("rating", type=click.Choice(list(_RATINGS), case_sensitive=False))
@click.argument("answer_id", metavar="[ID]", required=False)
@json_option
def feedback(rating: str, answer_id: str | None, as_json: bool) -> None:
    """Give an answer a thumb up or down, or withdraw the vote with `none`.

    ID is the answer's id, as `ask` and the API give it. Without it, the vote is on the last answer.
    """
    import asyncio

    answer_id, moved = asyncio.run(_vote(answer_id, _RATINGS[rating]))
    if as_json:
        print_json({"id": answer_id, "rating": _RATINGS[rating], "moved": moved})
        return
    done = "Withdrew the vote" if rating == "none" else f"Thumbs {rating}"
    effect = "No limit moved."
    if moved:
        effect = f"The limit for {moved.task} went from {moved.before:.3f} to {moved.after:.3f}."
    click.echo(f"{done} on {answer_id}. {effect}")


async def _vote(answer_id: str | None, rating: "Rating | None") -> "tuple[str, Moved | None]":
    from greenroute.errors import NotFound

    async with open_tuning(None) as (service, model):
        service.tuner.remember(model)
        if answer_id is None and (answer_id := service.store.requests.latest_id()) is None:
            raise NotFound("There is no answer to vote on yet. Try `greenroute ask` first.")
        return answer_id, await service.tuner.vote(answer_id, rating)
