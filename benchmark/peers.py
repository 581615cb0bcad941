"""Other routers' prompt scorers, at their defaults. They come with the `peers` extra."""

import os
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec

from msgspec import Struct


class Peer(Struct, frozen=True):
    name: str
    release: str
    # A prompt's risk (higher is harder), and whether it goes to the peer's smallest tier.
    judge: Callable[[str], tuple[float, bool]]


def load_peers() -> list[Peer]:
    """The peers that are installed."""
    loaders = {"litellm": _litellm, "wayfinder_router": _wayfinder}
    return [peer for module, load in loaders.items() if find_spec(module) for peer in load()]


def _litellm() -> list[Peer]:
    # Otherwise importing LiteLLM downloads its price list.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    from litellm import Router
    from litellm.router_strategy.adaptive_router.classifier import classify_prompt
    from litellm.router_strategy.complexity_router import ComplexityRouter, tier_predictor

    router = ComplexityRouter("auto", Router(model_list=[]), derive_savings_baseline=False)
    artifact = tier_predictor.resolve_tier_artifact(router.config.heuristic_v2_artifact)
    predictor = tier_predictor.TierSuccessPredictor(artifact)

    def heuristic(prompt: str) -> tuple[float, bool]:
        tier, score, _ = router.classify(prompt)
        return score, tier == "SIMPLE"

    def heuristic_v2(prompt: str) -> tuple[float, bool]:
        prediction = predictor.predict(prompt, classify_prompt(prompt))
        return 1 - prediction.probabilities[1], prediction.required_tier == 1

    release = version("litellm")
    return [
        Peer("LiteLLM heuristic", release, heuristic),
        Peer("LiteLLM heuristic_v2", release, heuristic_v2),
    ]


def _wayfinder() -> list[Peer]:
    from wayfinder_router import score_complexity

    def judge(prompt: str) -> tuple[float, bool]:
        result = score_complexity(prompt)
        return result.score, result.recommendation == "local"

    return [Peer("Wayfinder", version("wayfinder-router"), judge)]
