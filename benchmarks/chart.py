"""The chart of the speed benchmark."""

from pathlib import Path

import numpy as np

from benchmarks.timing import Times

PANELS = {"Search": ("Recall", "mem0 search", "LangGraph search"), "Save": ("Save", "mem0 add", "LangGraph put")}
PRODUCTS = {"Keepwell, over HTTP": "#0b6e66", "mem0, in process": "#8b9598", "LangGraph, in process": "#c3cacc"}


def draw(results: dict[int, Times], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.9 * len(results)), layout="constrained")
    rows = np.arange(len(results))
    for axes, (title, names) in zip(figure.subplots(1, len(PANELS), sharey=True), PANELS.items(), strict=True):
        for n, (name, (product, colour)) in enumerate(zip(names, PRODUCTS.items(), strict=True)):
            medians = [np.median(times[name]) for times in results.values()]
            axes.bar_label(
                axes.barh(rows + (n - 1) * 0.27, medians, 0.25, color=colour, label=product), fmt="%.1f", padding=3
            )
        axes.set_title(f"{title}: p50 in ms", loc="left")
        axes.set_yticks(rows, [f"{size:,} memories" for size in results])
        axes.set(xticks=[], xmargin=0.12, ylim=(len(results) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(PRODUCTS), frameon=False)
    figure.savefig(path, dpi=110)
