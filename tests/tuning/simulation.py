"""Seeded traffic through one task's limit. `python -m tests.tuning.simulation` prints the table."""

import math
import random
from datetime import date, timedelta
from statistics import NormalDist, mean

from greenroute.routing.feedback import Evidence, tune_limit

SHIPPED, TARGET = 0.45, 0.75
FIRST_DAY = date(2030, 1, 1)
SEEDS = range(10)
_TRAFFIC = NormalDist(0.42, 0.13)
PROMPTS = [_TRAFFIC.inv_cdf((n + 0.5) / 500) for n in range(500)]


class Model:
    """Right half the time at complexity `midpoint`, and with a slope that tuning does not know."""

    def __init__(self, midpoint, slope):
        self.midpoint, self.slope = midpoint, slope

    def chance(self, complexity):
        return 1 / (1 + math.exp(self.slope * (complexity - self.midpoint)))

    def quality(self, limit):
        """The acceptable share of what a limit keeps local."""
        return mean(self.chance(c) for c in PROMPTS if c <= max(limit, PROMPTS[0]))

    def best_limit(self):
        """The highest limit that meets the target."""
        return max(n / 100 for n in range(100) if self.quality(n / 100) >= TARGET)


WEAK, MIDDLING, STRONG = Model(0.33, 10), Model(0.47, 6), Model(0.53, 14)


def simulate(models, seed, wrong=0.0, silent_ups=0.0, thumb=True):
    """The limit on each day. `models` has one entry a day, and a day has 20 requests.

    Only what stays local gets a vote. `wrong` is the share of votes that are the opposite of the
    truth, and `silent_ups` the share of thumbs-up that nobody bothers to give.
    """
    rng, evidence, limits = random.Random(seed), [], []
    for offset, model in enumerate(models):
        day = FIRST_DAY + timedelta(offset)
        limit = tune_limit(SHIPPED, evidence, day, TARGET).limit
        limits.append(limit)
        for complexity in rng.choices(PROMPTS, k=20):
            up = (rng.random() < model.chance(complexity)) != (rng.random() < wrong)
            if complexity <= limit and not (up and rng.random() < silent_ups):
                evidence.append(Evidence(day, complexity, up, thumb))
    return limits


def settled(models, **votes):
    """The mean limit over the last 20 days, for each seed."""
    return [mean(simulate(models, seed, **votes)[-20:]) for seed in SEEDS]


SCENARIOS = {
    "Weak model": [WEAK] * 60,
    "Middling model": [MIDDLING] * 60,
    "Strong model": [STRONG] * 60,
    "Weak, then strong from day 40": [WEAK] * 40 + [STRONG] * 60,
    "Strong, then weak from day 40": [STRONG] * 40 + [WEAK] * 60,
}

VOTERS = {
    "Scores": {"thumb": False},
    "Right votes": {},
    "20% wrong votes": {"wrong": 0.2},
    "30% of ups not given": {"silent_ups": 0.3},
}

if __name__ == "__main__":
    print(f"| Scenario | Best limit | {' | '.join(VOTERS)} |")
    print("|---" * (2 + len(VOTERS)) + "|")
    for name, models in SCENARIOS.items():
        last = models[-1]
        limits = [mean(settled(models, **votes)) for votes in VOTERS.values()]
        cells = " | ".join(f"{limit:.2f} ({last.quality(limit):.0%})" for limit in limits)
        print(f"| {name} | {last.best_limit():.2f} | {cells} |")
