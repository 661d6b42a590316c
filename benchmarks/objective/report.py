"""The results as Markdown tables and a plot."""

from statistics import geometric_mean

from benchmarks.objective.contenders import PEERS


def speedup(row, ours="Objective", peers=PEERS):
    """How many times as fast as the fastest of the peers, or None."""
    medians = {name: result.get("median") for name, result in row["results"].items()}
    best = min(filter(None, map(medians.get, peers)), default=None)
    return best / medians[ours] if best and medians.get(ours) else None


def tables(rows, names):
    lines = []
    for dtype in dict.fromkeys(row["dtype"] for row in rows):
        own = [row for row in rows if row["dtype"] == dtype]
        heads = [dtype, *names, "× fastest peer", "of limit"]
        lines += _table(heads, [_times(row, names) for row in own])
        if ratios := list(filter(None, map(speedup, own))):
            lines.append(f"Geometric mean {geometric_mean(ratios):.2f}×, least {min(ratios):.2f}×.")
        if ratios := list(filter(None, (speedup(row, "plain", ["PyTorch"]) for row in own))):
            lines.append(f"Plain against PyTorch eager: {min(ratios):.2f}× to {max(ratios):.2f}×.")
        lines.append("")
    cells = [[f"{row['name']}, {row['dtype']}", *(_start(row, n) for n in names)] for row in rows]
    return "\n".join(lines + _table(["first call, peak memory", *names], cells))


def plot(rows, path):
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(row["name"] for row in rows))
    figure = Figure(figsize=(8, 1 + 0.4 * len(names)), layout="constrained")
    axes = figure.subplots()
    for dtype, shift, colour in (("float64", -0.2, "#1f5f8b"), ("float32", 0.2, "#8fbcd9")):
        own = [row for row in rows if row["dtype"] == dtype and speedup(row)]
        places = [names.index(row["name"]) + shift for row in own]
        bars = axes.barh(places, [*map(speedup, own)], 0.4, color=colour, label=dtype)
        axes.bar_label(bars, fmt="{:.1f}×", padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlabel="speed of Objective, relative to the fastest peer")
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def _times(row, names):
    results, ratio = row["results"], speedup(row)
    cells = [
        results[name].get("absent")
        or f"{_duration(results[name]['median'])} ±{results[name]['spread'] / 2:.0%}"
        for name in names
    ]
    share = f"{row['limit'] / results['Objective']['median']:.0%}"
    return [row["name"], *cells, f"**{ratio:.1f}×**" if ratio else "", share]


def _start(row, name):
    result = row["results"][name]
    return (
        result.get("absent")
        or f"{_duration(result['first_call'])}, {result['memory'] / 1e6:.0f} MB"
    )


def _duration(seconds):
    unit, size = next((u for u in (("s", 1), ("ms", 1e-3)) if seconds >= u[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def _table(heads, rows):
    return [*(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows]), ""]
