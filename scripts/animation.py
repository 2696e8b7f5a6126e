"""Record the README's animation: a real drag and a real scrub in JupyterLab.

Run it from the top folder, as `python -m scripts.animation`.
"""

import io
from pathlib import Path

from PIL import Image, ImageDraw

from tests.browser.pages import expect, launch

FILE = Path("docs/images/explorer.gif")
CELL = """import splinewidgets as sw
e = sw.explore("date", "rate", data=sw.datasets.unemployment().tail(100)); e"""
FRAME_MS, PAUSE_MS = 110, 900
ARROW = [(0, 0), (0, 16), (4, 12), (7, 18), (9, 17), (7, 11), (12, 11)]
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def record() -> list[Image.Image]:
    """A frame per move of the pointer, each with its `duration`."""
    frames: list[Image.Image] = []
    with launch(viewport={"width": 900, "height": 460}) as lab:
        output = lab.run(CELL)
        output.locator(".tick").first.wait_for(state="attached")
        lab.press(output, "Expand")
        lab.screenshot(None)

        def move(x: float, y: float) -> None:
            lab.page.mouse.move(x, y)
            expect(output.locator(".sw-waiting")).to_have_count(0)
            lab.wait("not e.busy")
            lab.page.evaluate(TWO_FRAMES)
            frames.append(frame := Image.open(io.BytesIO(lab.page.screenshot())).convert("RGB"))
            # Screenshots leave out the pointer.
            ImageDraw.Draw(frame).polygon([(x + a, y + b) for a, b in ARROW], "black", "white")
            frame.info["duration"] = FRAME_MS

        def drag(start: tuple[float, float], shifts: list[float]) -> None:
            move(*start)
            frames[-1].info["duration"] = PAUSE_MS
            lab.page.mouse.down()
            for shift in shifts:
                move(start[0] + shift, start[1])
            lab.page.mouse.up()
            move(start[0] + shifts[-1], start[1])
            frames[-1].info["duration"] = PAUSE_MS

        knot = output.get_by_role("slider", name="Knot").first
        drag(lab.point(knot), [-5 * step for step in (*range(1, 15), *range(13, 2, -1))])
        scrubber = output.locator(".sw-scrubber .sw-range")
        here, last = lab.value("len(e.result.knots), len(e.path) - 1")
        step = scrubber.bounding_box()["width"] / last
        counts = (*range(here - 1, -1, -1), *range(1, last + 1))
        drag(lab.point(scrubber, here / last), [step * (count - here) for count in counts])
    return frames


if __name__ == "__main__":
    shots = record()
    # With one palette for all, each frame holds only what has changed.
    sample = Image.new("RGB", (shots[0].width, 2 * shots[0].height))
    for place, shot in enumerate((shots[0], shots[10])):
        sample.paste(shot, (0, place * shot.height))
    palette = sample.quantize(96, Image.Quantize.FASTOCTREE)
    first, *rest = (shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots)
    durations = [shot.info["duration"] for shot in shots]
    first.save(FILE, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    print(f"{FILE}: {len(shots)} frames, {FILE.stat().st_size // 1000} kB")
