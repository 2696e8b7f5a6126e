"""One HTML file that holds a handout's scenes, script and styles."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from typing import Any

from splinewidgets.scenes.scene import Chart, Scene
from splinewidgets.widgets.frontend import bundle
from splinewidgets.widgets.handouts.pictures import picture
from splinewidgets.widgets.handouts.slides import Slide

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
<main><noscript>This page needs JavaScript to draw its pictures.</noscript></main>
<footer>Click a key to hide its layer. This page holds the points that are drawn, and no other
data. Made with splinewidgets.</footer>
<script type="application/gzip">{content}</script>
<script type="module">{script}</script>
</html>
"""


def page(
    slides: Sequence[Slide],
    captions: Sequence[str],
    first: int = 0,
    title: str | None = None,
    backwards: bool = False,
) -> str:
    """The text of a handout that opens on the slide `first`, and may play them `backwards`."""
    # Each array is kept once, as most are the same on every slide.
    arrays: dict[bytes, int] = {}

    def shelved(array: bytes) -> dict[str, int]:
        return {"$array": arrays.setdefault(array, len(arrays))}

    lead = next(iter(slides[first].scenes.values()))
    show = {"first": first, "captions": captions, "backwards": backwards}
    states = [_state(slide) for slide in slides]
    text = json.dumps(show | {"slides": states}, default=shelved, allow_nan=False)
    shelf = json.dumps([base64.b64encode(array).decode() for array in arrays])
    content = gzip.compress(f"{shelf}\n{text}".encode(), mtime=0)
    return _PAGE.format(
        title=html.escape(_subject(lead) if title is None else title),
        style=bundle("handout/page.css"),
        script=bundle("handout/page.js"),
        content=base64.b64encode(content).decode(),
    )


def _state(slide: Slide) -> dict[str, Any]:
    lead = next(iter(slide.scenes.values()))
    pictures = {
        name: picture(scene)
        | {"main": scene is lead or _goes_under(lead, scene), "height": getattr(scene, "height", 1)}
        for name, scene in slide.scenes.items()
    }
    tables = [{"columns": columns, "rows": rows} for columns, rows in slide.tables]
    facts = list(slide.facts.items())
    return {"pictures": pictures, "facts": facts, "notes": slide.notes, "tables": tables}


def _goes_under(lead: Scene, scene: Scene) -> bool:
    """Charts along one x share a column, but a map of two margins needs all of its height."""
    is_along = isinstance(lead, Chart) and isinstance(scene, Chart) and scene.x == lead.x
    return is_along and lead.y.axis is None


def _subject(scene: Scene) -> str:
    if isinstance(scene, Chart) and scene.y.axis is not None:
        return f"Contours over {scene.x.label} and {scene.y.label}"
    if isinstance(scene, Chart):
        return f"{scene.y.label} against {scene.x.label}"
    return f"{scene.z.label} against {scene.x.label} and {scene.y.label}"
