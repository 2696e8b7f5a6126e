import base64
import gzip
import json
import re

import numpy as np
import pytest

import splinewidgets as sw
from splinewidgets.views import Chart, Points, Scale
from splinewidgets.widgets.handouts.page import Slide, page

BASIS = sw.BSplineBasis([2, 4, 7], domain=(0, 10))


def unpacked(text):
    """A page's content, with its arrays as bytes."""
    packed = re.search(r'application/gzip">(.*?)<', text)[1]
    shelf, content = gzip.decompress(base64.b64decode(packed)).decode().split("\n")
    arrays = list(map(base64.b64decode, json.loads(shelf)))
    return json.loads(content, object_hook=lambda o: arrays[o["$array"]] if "$array" in o else o)


def handout(explorer, folder, **options):
    explorer.to_html(file := folder / "page.html", **options)
    return file.read_text(encoding="utf-8")


def captions(text):
    return [slide["caption"] for slide in unpacked(text)["slides"]]


def test_each_slide_is_a_model_of_the_path_and_the_explorer_is_untouched(explore, tmp_path):
    explorer = explore("longitude", y="elevation", data=sw.datasets.andes(), n_knots=4)
    explorer.update(knots=[-71, -68])
    heard, before = [], (explorer.parameters, explorer.result, explorer.status.facts)
    explorer.on_change(heard.append)
    content = unpacked(handout(explorer, tmp_path))
    assert (explorer.parameters, explorer.result, explorer.status.facts) == before
    assert not heard
    assert content["slides"].pop(content["first"])["caption"] == "Off the path"
    assert len(content["slides"]) == 5
    for count, slide in enumerate(content["slides"]):
        picture = slide["pictures"]["fit"]
        (line,) = (layer for layer in picture["layers"] if layer["name"] == "spline")
        x, y = (
            Scale("", scale["low"], scale["high"]).from_shares(np.frombuffer(line[name], "<f4"))
            for name, scale in picture["plane"]["scales"].items()
        )
        np.testing.assert_allclose(y, explorer.path[count].predict(x), atol=0.05)
    explorer.undo()
    assert len(explorer.result.knots) == 4


@pytest.mark.parametrize(
    ("lesson", "last", "count"),
    [
        ("basis", "Function 6", 7),
        ("sum", "Function 6", 7),
        ("continuity", "3 more stacked", 4),
        ("insertion", "Halved 4×", 5),
        ("influence", "Knot 7", 3),
        ("recursion", "Step 6 of 6", 7),
    ],
)
def test_every_lesson_has_steps(explore, tmp_path, lesson, last, count):
    found = captions(handout(explore(BASIS, lesson=lesson), tmp_path))
    assert (found[-1], len(found)) == (last, count)


def test_many_steps_are_thinned_but_keep_their_ends_and_what_is_on_screen(explore, tmp_path):
    wide = sw.BSplineBasis(range(1, 97), domain=(0, 97))
    text = handout(explore(wide, function=1), tmp_path)
    found = captions(text)
    assert (found[0], found[-1], len(found)) == ("Function 0", "Function 99", 64)
    assert found[unpacked(text)["first"]] == "Function 1"


def test_the_knot_search_makes_a_small_page(explore, tmp_path):
    explorer = explore(sw.Curves.from_wide(sw.datasets.tecator()))
    text = handout(explorer, tmp_path)
    assert len(captions(text)) > 10
    assert len(text) < 2e6


def test_what_is_not_drawn_is_not_in_the_page(explore, tmp_path):
    table = sw.datasets.andes().assign(patient_name="Ada Secret")
    text = handout(explore("longitude", y="elevation", data=table, n_knots=1), tmp_path)
    assert not re.search("Secret|patient_name", text + repr(unpacked(text)))
    chart = Chart(Scale("x", 0, 1), Scale("y", 0, 1), {"data": Points([0.5, 0.25], [0.5, 7])})
    (slide,) = unpacked(page([Slide("", {"chart": chart}, {}, [])], 0))["slides"]
    (layer,) = slide["pictures"]["chart"]["layers"]
    for name in "xy":
        np.testing.assert_array_equal(np.frombuffer(layer[name], "<f4"), [0.5, np.nan])


def test_a_challenge_keeps_its_answer_until_it_is_revealed(tmp_path):
    game = sw.challenge("longitude", "elevation", data=sw.datasets.andes(), n_knots=2)
    assert "Algorithm's" not in repr(unpacked(handout(game, tmp_path)))
    game.reveal()
    assert "Algorithm's" in repr(unpacked(handout(game, tmp_path)))
    game.close()


def test_bad_arguments_leave_the_file_as_it_was(explore, tmp_path):
    explorer = explore(BASIS)
    text = handout(explorer, tmp_path, title="Åland <3")
    assert "<h1>Åland &lt;3</h1>" in text
    with pytest.raises(TypeError, match="title must be text"):
        handout(explorer, tmp_path, title=3)
    with pytest.raises(TypeError, match="must be a path"):
        explorer.to_html(None)
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == text
