"""Draws the matrix's lead over each outside peer."""

from pathlib import Path


def draw(leads: dict[str, tuple[float, bool]], path: Path) -> None:
    """Each lead comes with whether it is only a lower bound."""
    from matplotlib.figure import Figure

    names = sorted(leads, key=leads.__getitem__)
    ratios = [leads[name][0] for name in names]
    figure = Figure((8, 0.8 + 0.17 * len(names)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7ab0" if ratio >= 1 else "#d9731a" for ratio in ratios]
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
    labels = [
        f"{'over ' * leads[name][1]}{leads[name][0]:.{1 + (leads[name][0] < 1)}f}" for name in names
    ]
    for bar, ratio, label in zip(bars, ratios, labels, strict=True):
        axes.text(1.08 * max(ratio, 1), bar.get_center()[1], label, va="center", size=7)
    axes.set(xscale="log", xlabel="Times as fast as the peer", ylim=(-0.7, len(names) - 0.3))
    axes.set_xlim(min(ratios) / 1.5, 3 * max(ratios))
    axes.axvline(1, color="black", linewidth=0.6)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
