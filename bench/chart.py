"""A grouped bar chart of shares, as an SVG that reads on light and dark pages."""

from collections.abc import Mapping, Sequence
from html import escape

_COLOURS = ("#9aa4b2", "#6fb1e8", "#1f6fd0", "#e08a2e")
_WIDTH, _HEIGHT, _TOP, _FLOOR, _BAR = 760, 330, 70, 295, 36


def bar_chart(title: str, groups: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    """One bar from 0 to 1 for each series in each group."""
    shapes = [
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="8" fill="#fff"/>',
        f'<text x="20" y="28" font-size="15" font-weight="600">{escape(title)}</text>',
        f'<path d="M20 {_FLOOR}H{_WIDTH - 20}" stroke="#c5ccd6"/>',
    ]
    pitch = (_WIDTH - 40) / len(groups)
    for group, name in enumerate(groups):
        shapes.append(_label(20 + pitch * (group + 0.5), _FLOOR + 20, name))
    for number, ((name, values), colour) in enumerate(zip(series.items(), _COLOURS, strict=False)):
        key = 20 + 200 * number
        shapes.append(f'<rect x="{key}" y="41" width="11" height="11" fill="{colour}"/>')
        shapes.append(f'<text x="{key + 16}" y="51">{escape(name)}</text>')
        for group, value in enumerate(values):
            left = 20 + pitch * (group + 0.5) + _BAR * (number - len(series) / 2)
            height = value * (_FLOOR - _TOP)
            size = f'width="{_BAR - 3}" height="{height:.0f}"'
            shapes.append(f'<rect x="{left:.0f}" y="{_FLOOR - height:.0f}" {size} fill="{colour}"/>')
            shapes.append(_label(left + _BAR / 2 - 1, _FLOOR - height - 5, f"{value:.2f}"))
    style = 'font-family="system-ui, sans-serif" font-size="12" fill="#1f2733"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" {style}>'
    return "\n".join((opening, f"<title>{escape(title)}</title>", *shapes, "</svg>\n"))


def _label(middle: float, baseline: float, text: str) -> str:
    return f'<text x="{middle:.0f}" y="{baseline:.0f}" text-anchor="middle">{escape(text)}</text>'
