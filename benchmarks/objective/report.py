"""The results as tables and a plot. `results` has each contender's seconds for each workload."""

from statistics import geometric_mean

from benchmarks.objective.contenders import PEERS
from manual_bp.terminal import columns

BANDS = {"under 10⁶ flops": (0, 1e6), "10⁶ to 10⁸": (1e6, 1e8), "over 10⁸": (1e8, float("inf"))}


def speedup(seconds, ours="Objective", peers=PEERS):
    """How many times as fast as the fastest of the peers, or None."""
    best = min(filter(None, map(seconds.get, peers)), default=None)
    return best and best / seconds[ours]


def show(results, first):
    rows = [
        [each.name, each.dtype, *map(_duration, seconds.values()), _mean([speedup(seconds)])]
        for each, seconds in results.items()
    ]
    print("", columns([["", "", *first, "× fastest peer"], *rows]), sep="\n")
    rows = [["geometric mean (least)", "", "shapes", "Objective", "plain", "plain ÷ scikit-learn"]]
    for dtype in dict.fromkeys(each.dtype for each in results):
        for band, (low, high) in {**BANDS, "all": (0, float("inf"))}.items():
            own = [s for w, s in results.items() if w.dtype == dtype and low <= w.flops < high]
            ways = ["Objective"], ["plain"], ["plain", ["scikit-learn"]]
            means = [_mean([speedup(seconds, *way) for seconds in own]) for way in ways]
            rows.append([band, dtype, str(len(own)), *means])
    print("", columns(rows), sep="\n")
    print("", columns([["", *first], ["first result", *map(_duration, first.values())]]), sep="\n")


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for dtype, marker, colour in (("float64", "o", "#1f5f8b"), ("float32", "^", "#e08a2e")):
        own = {w.flops: speedup(s) for w, s in results.items() if w.dtype == dtype and speedup(s)}
        axes.loglog(list(own), list(own.values()), marker, color=colour, alpha=0.8, label=dtype)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(xlabel="flops in one cost and gradient", ylabel="speed, relative to the fastest peer")
    ticks = [1, 2, 3, 5, 10, 20]
    axes.set_yticks(ticks, [f"{tick}×" for tick in ticks])
    axes.minorticks_off()
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def _mean(ratios):
    if not (ratios := list(filter(None, ratios))):
        return "-"
    return f"{geometric_mean(ratios):.2f}×" + f" ({min(ratios):.2f}×)" * (len(ratios) > 1)


def _duration(seconds):
    if seconds is None:
        return "-"
    unit, size = next((u for u in (("s", 1), ("ms", 1e-3)) if seconds >= u[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"
