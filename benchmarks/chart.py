"""Draws recall against latency as SVG."""

import math
from html import escape

_WIDTH, _HEIGHT = 720, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 690, 48, 344
_INK, _FAINT, _OURS, _THEIRS = "#1f2933", "#e1e5ea", "#0b7a63", "#6b7684"


def draw(points: dict[str, tuple[float, float]], ours: str) -> str:
    """Each point is a system's median milliseconds and its recall."""
    powers = range(math.ceil(math.log10(max(10, *(time for time, _ in points.values())))) + 1)
    tenths = range(math.floor(10 * min(recall for _, recall in points.values())), 11)

    def x(time: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log10(time) / powers[-1], 1)

    def y(recall: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (10 * recall - tenths[0]) / (10 - tenths[0]), 1)

    def label(left: float, top: float, text: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{left:g}" y="{top:g}" text-anchor="{anchor}" {more}>{escape(text)}</text>'

    title = "Recall@10 against search time, on three held-out LoCoMo conversations"
    parts = [f"<title>{title}</title>", f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="6" fill="#fff"/>']
    parts.append(label(_LEFT, 28, title, "start", 'font-size="15" font-weight="600"'))
    for power in powers:
        parts.append(f'<path d="M{x(10**power)} {_TOP}V{_BOTTOM}" stroke="{_FAINT}"/>')
        parts.append(label(x(10**power), _BOTTOM + 20, f"{10**power:,}"))
    for tenth in tenths:
        parts.append(f'<path d="M{_LEFT} {y(tenth / 10)}H{_RIGHT}" stroke="{_FAINT}"/>')
        parts.append(label(_LEFT - 10, y(tenth / 10) + 4, f"{tenth / 10:.1f}", "end"))
    parts.append(label((_LEFT + _RIGHT) / 2, _HEIGHT - 14, "Median search time in milliseconds, log scale"))
    for name, (time, recall) in points.items():
        colour, weight = (_OURS, 700) if name == ours else (_THEIRS, 400)
        anchor, gap = ("end", -12) if x(time) > _RIGHT - 200 else ("start", 12)
        parts.append(f'<circle cx="{x(time)}" cy="{y(recall)}" r="6" fill="{colour}"/>')
        parts.append(label(x(time) + gap, y(recall) + 4, name, anchor, f'font-weight="{weight}"'))
    frame = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" font-family="sans-serif" font-size="13" fill="{_INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
