"""Bar charts, laid out here and drawn as SVG by a template. Widths are percentages, so that they fit any screen."""

from collections.abc import Mapping, Sequence
from typing import Any

TOP, HEIGHT = 10, 155


def bar_chart(title: str, labels: Sequence[str], series: Mapping[str, Sequence[int]], empty: str) -> dict[str, Any]:
    """One stacked bar for each label."""
    columns = list(zip(*series.values(), strict=True))
    scale = _round_up(max(map(sum, columns)))
    step = 92 / len(labels)
    bars = []
    for n, (label, values) in enumerate(zip(labels, columns, strict=True)):
        y, pieces = float(TOP + HEIGHT), []
        for number, (name, value) in enumerate(zip(series, values, strict=True), 1):
            height = value and max(HEIGHT * value / scale, 1.5)
            y -= height
            pieces.append({"series": number, "name": name, "value": value, "y": f"{y:.1f}", "height": f"{height:.1f}"})
        place = {"x": f"{8 + step * (n + 0.18):.2f}%", "middle": f"{8 + step * (n + 0.5):.2f}%"}
        is_named = len(labels) <= 6 or (len(labels) - 1 - n) % 4 == 0
        bars.append({"label": label, "is_named": is_named, "pieces": pieces, **place})
    return {
        "title": title,
        "empty": "" if any(map(any, columns)) else empty,
        "totals": {name: sum(values) for name, values in series.items()},
        "lines": [{"y": TOP + HEIGHT * (2 - n) // 2, "value": _brief(scale * n // 2)} for n in range(3)],
        "width": f"{step * 0.64:.2f}%",
        "bars": bars,
    }


def _round_up(highest: int) -> int:
    power = 10 ** (len(str(highest)) - 1)
    return int(next(step * power for step in (2, 4, 6, 8, 10) if step * power >= highest))


def _brief(number: int) -> str:
    return f"{number // 10**6}M" if number >= 10**6 else f"{number // 1000}k" if number >= 1000 else str(number)
