import base64
import gzip
import json
import re

import numpy as np
import pytest

import splinewidgets as sw
from splinewidgets.views import Chart, Lines, Points, Scale
from splinewidgets.widgets.handouts.page import page
from splinewidgets.widgets.handouts.slides import Slide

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
    return unpacked(text)["captions"]


def test_each_slide_is_a_model_of_the_path_and_the_explorer_is_untouched(explore, tmp_path):
    explorer = explore("longitude", y="elevation", data=sw.datasets.andes(), n_knots=4)
    explorer.update(knots=[-71, -68])
    heard, before = [], (explorer.parameters, explorer.result, explorer.status.facts)
    explorer.on_change(heard.append)
    content = unpacked(handout(explorer, tmp_path))
    assert (explorer.parameters, explorer.result, explorer.status.facts) == before
    assert not heard
    assert content["captions"][content["first"]] == "Off the path"
    del content["slides"][content["first"]]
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
    (slide,) = unpacked(page([Slide({"chart": chart}, {}, [])], [""]))["slides"]
    (layer,) = slide["pictures"]["chart"]["layers"]
    for name in "xy":
        np.testing.assert_array_equal(np.frombuffer(layer[name], "<f4"), [0.5, np.nan])


def test_a_line_is_cut_off_just_beyond_the_zoom():
    chart = Chart(Scale("x", 2.5, 3.5), Scale("y", 0, 1), {"data": Lines(range(7), [0.5] * 7)})
    (slide,) = unpacked(page([Slide({"chart": chart}, {}, [])], [""]))["slides"]
    (layer,) = slide["pictures"]["chart"]["layers"]
    for name in "xy":
        assert np.flatnonzero(np.isfinite(np.frombuffer(layer[name], "<f4"))).tolist() == [2, 3, 4]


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


def layers_in(text):
    return {
        layer["name"]
        for slide in unpacked(text)["slides"]
        for picture in slide["pictures"].values()
        for layer in picture["layers"]
    }


PEOPLE = sw.simulate.dose_cohort(200).data
PRIVATE = {
    "curve": ("dose", {}),
    "surface": (["dose", "age"], {}),
    "contours": (["dose", "age"], {"view": "flat"}),
    "groups": ("dose", {"by": "sex"}),
    "terms": ("dose", {"smooths": ["age"]}),
    "rug": ("dose", {"family": "cox", "event": "died"}),
}


@pytest.mark.parametrize(("x", "options"), PRIVATE.values(), ids=PRIVATE)
def test_with_data_off_no_row_is_in_the_page(explore, tmp_path, x, options):
    show = ["data", "residuals", "smooth"]
    explorer = explore(x, y="years", data=PEOPLE, n_knots=0, show=show, **options)
    assert {"data", "residuals"} <= layers_in(handout(explorer, tmp_path))
    explorer.update(show=show[1:])
    assert "data" not in explorer.model_panel.plot.scene.layers
    text = handout(explorer, tmp_path)
    assert not {"data", "residuals"} & layers_in(text)
    for slide in unpacked(text)["slides"]:
        assert "The residuals are left out, because Data is off." in slide["notes"]
        for picture in slide["pictures"].values():
            marks = [each for each in picture["layers"] if each["kind"] in ("points", "dots")]
            assert all(len(each["x"]) // 4 < 5 for each in marks)  # Those of the error curve.


def test_the_page_has_the_zoom_the_table_and_the_way_of_playing(explore, tmp_path):
    explorer = explore("longitude", y="elevation", data=sw.datasets.andes(), n_knots=2)
    explorer.pin("<b>Mine")
    explorer.model_panel.plot.zoom = (-72, -68)
    content = unpacked(handout(explorer, tmp_path))
    assert content["backwards"]
    for slide in content["slides"]:
        across = slide["pictures"]["fit"]["plane"]["scales"]["x"]
        np.testing.assert_allclose([across["low"], across["high"]], [-72, -68])
    (table,) = content["slides"][content["first"]]["tables"]
    assert table == {"columns": list(explorer.table.columns), "rows": explorer.table.rows}
    assert not unpacked(handout(explore(BASIS, lesson="recursion"), tmp_path))["backwards"]


def test_many_knots_are_all_drawn(explore, tmp_path):
    basis = sw.BSplineBasis(range(1, 42), domain=(0, 42))
    content = unpacked(handout(explore(basis, lesson="continuity"), tmp_path))
    layers = content["slides"][content["first"]]["pictures"]["main"]["layers"]
    (knots,) = (layer for layer in layers if layer["name"] == "knots")
    np.testing.assert_allclose(42 * np.frombuffer(knots["x"], "<f4")[::2], basis.knots, rtol=1e-6)


def test_a_lesson_is_headed_by_its_name(explore, tmp_path):
    assert "<h1>Knot insertion</h1>" in handout(explore(BASIS, lesson="insertion"), tmp_path)


def test_a_contour_map_has_its_column_to_itself(explore, tmp_path):
    options = {"n_knots": 0, "view": "flat", "show": ["spline", "derivative"]}
    text = handout(explore(["dose", "age"], y="years", data=PEOPLE, **options), tmp_path)
    pictures = unpacked(text)["slides"][0]["pictures"]
    assert [name for name in pictures if pictures[name]["main"]] == ["contours"]
    assert "<h1>Contours over dose and age</h1>" in text
