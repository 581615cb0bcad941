"""The comparison's two charts, as SVG."""

import io
import itertools

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from greenroute.benchmark.comparison import LENGTH, ORACLE, RANDOM, Comparison
from greenroute.benchmark.strategies import FLAT, LEARNED, TUNED, WITH_CHECK

# From the Okabe-Ito palette, which stays distinct with colour blindness.
_OWN_COLOURS = {FLAT: "#E69F00", TUNED: "#009E73", LEARNED: "#0072B2"}
_PEER_COLOURS = ("#D55E00", "#CC79A7", "#56B4E9")
_YARDSTICK_COLOURS = {RANDOM: "#999999", LENGTH: "#666666", ORACLE: "#000000"}


def weak_answer_chart(comparison: Comparison) -> str:
    figure, axes = _axes("Answered locally", "Weak among local answers")
    peer_colours = itertools.cycle(_PEER_COLOURS)
    for line in comparison.lines:
        colour, dashes, width = _own_style(line.name) or (
            (_YARDSTICK_COLOURS[line.name], ":", 1.2)
            if line.name in _YARDSTICK_COLOURS
            else (next(peer_colours), "-.", 1.2)
        )
        shares, weak = zip(*line.curve, strict=True)
        axes.plot(shares, weak, color=colour, linestyle=dashes, linewidth=width, label=line.name)
        if line.weak and line.local_share:
            axes.plot(line.local_share, line.weak.value, "o", color=colour, clip_on=False, zorder=3)
    axes.set_xlim(0, 1)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _svg(figure)


def learning_chart(comparison: Comparison) -> str:
    figure, axes = _axes("Verdicts fitted to", "AUROC on other answers")
    sizes = [lesson.verdicts for lesson in comparison.learning]
    for name in comparison.learning[-1].auroc:
        if style := _own_style(name):
            colour, dashes, width = style
            areas = [lesson.auroc[name] for lesson in comparison.learning]
            axes.plot(
                sizes, areas, "o", color=colour, linestyle=dashes, linewidth=width, label=name
            )
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    return _svg(figure)


def _own_style(name: str) -> tuple[str, str, float] | None:
    colour = _OWN_COLOURS.get(name.removesuffix(WITH_CHECK))
    if colour is None:
        return None
    return (colour, "-", 2.2) if name.endswith(WITH_CHECK) else (colour, "--", 1.4)


def _axes(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> str:
    figure.legend(loc="outside right upper", frameon=False, handlelength=3)
    text = io.StringIO()
    # With a fixed salt and no date, the same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "greenroute"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
