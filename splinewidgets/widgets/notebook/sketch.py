"""A chart's dots as plain SVG, which every host shows at once, with no script to load."""

from html import escape

from splinewidgets.scenes.scene import Chart, Points
from splinewidgets.scenes.ticks import ticks

_FRAME = "max-width: 900px; padding: 4px 24px 40px 72px; font-size: 12px"
_DOTS = 'stroke="#858b93" stroke-linecap="round" vector-effect="non-scaling-stroke"'


def sketch(chart: Chart) -> str:
    """HTML of a chart's axes and `Points`, as wide as its place and in the colour of its text."""
    across, up = ticks(chart.x, 4), ticks(chart.y, 6)
    parts = ['<path d="M0 0V1000H1000" fill="none" ' + _DOTS + "/>"]
    for layer in chart.layers.values():
        if isinstance(layer, Points):
            places = zip(chart.x.to_shares(layer.x), 1 - chart.y.to_shares(layer.y), strict=True)
            path = "".join(f"M{1000 * x:.0f} {1000 * y:.0f}h0" for x, y in places)
            parts.append(f'<path d="{path}" stroke-width="{layer.size}" {_DOTS}/>')
    texts = [_text(across.label, 0.5, 1, 'dy="34"')]
    for share, text in zip(chart.x.to_shares(across.positions), across.texts, strict=True):
        texts.append(_text(text, share, 1, 'dy="17"'))
    for share, text in zip(chart.y.to_shares(up.positions), up.texts, strict=True):
        texts.append(_text(text, 0, 1 - share, 'dx="-8" dy="4" text-anchor="end"'))
    return (
        f'<div class="sw-sketch tex2jax_ignore mathjax_ignore" style="{_FRAME}">'
        f'<div style="margin-bottom: 8px">{escape(chart.title)} · {escape(up.label)}</div>'
        '<svg fill="currentColor" text-anchor="middle" '
        'style="width: 100%; height: 300px; overflow: visible">'
        '<svg viewBox="0 0 1000 1000" preserveAspectRatio="none" style="overflow: visible">'
        f"{''.join(parts)}</svg>{''.join(texts)}</svg></div>"
    )


def _text(text: str, x: float, y: float, attributes: str) -> str:
    return f'<text x="{x:.1%}" y="{y:.1%}" {attributes}>{escape(text)}</text>'
