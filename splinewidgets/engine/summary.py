"""Short text and HTML summaries of engine values."""

import math
from collections.abc import Mapping
from html import escape

from splinewidgets.engine.arrays import Frozen


class Summarised(Frozen):
    """Gives a value its repr and its notebook summary from one list of facts."""

    def facts(self) -> Mapping[str, str]:
        """The few things worth knowing at a glance, as plain text by label."""
        raise NotImplementedError

    def __repr__(self) -> str:
        listed = ", ".join(f"{label}: {text}" for label, text in self.facts().items())
        return f"<{type(self).__name__} {listed}>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{escape(label)}</th><td style="text-align:left">{escape(text)}</td></tr>'
            for label, text in self.facts().items()
        )
        # The classes stop MathJax from reading dollar signs in column names as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore"><thead><tr>'
            f'<th colspan="2" style="text-align:left">{type(self).__name__}</th>'
            f"</tr></thead><tbody>{rows}</tbody></table>"
        )


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "knot"), counted(1200, "row")
    ('1 knot', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_number(value: float) -> str:
    """A statistic as short text. A large one keeps its units, in which criteria differ.

    >>> short_number(0.0123456), short_number(125970.34)
    ('0.012346', '125,970.3')
    """
    if not math.isfinite(value):
        return "undefined"
    if not 1e4 <= abs(value) < 1e9:
        return f"{value:.5g}"
    return f"{value:,.1f}".removesuffix(".0") if abs(value) < 1e6 else f"{value:,.0f}"


def share_text(share: float) -> str:
    """A share that reads as none or all only when it is.

    >>> share_text(0.25), share_text(1e-5), share_text(0.9999)
    ('25.0%', '< 0.1%', '> 99.9%')
    """
    if 1e-9 < 1 - share < 0.001:
        return "> 99.9%"
    return f"{share:.1%}" if share >= 0.001 or share == 0 else "< 0.1%"
