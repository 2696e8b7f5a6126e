import sys

import pytest

from splinewidgets import cli


@pytest.fixture
def launched(monkeypatch):
    """The arguments that JupyterLab or the app would have started with."""
    arguments = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", arguments.extend)
    monkeypatch.setattr(
        "splinewidgets.app.server.serve", lambda file, **options: arguments.extend([file, options])
    )
    return arguments


def test_lab_copies_the_course_and_opens_the_tour(tmp_path, launched):
    folder = tmp_path / "my course" / "week 1"
    cli.main(["lab", str(folder), "--port", "9999"])
    assert len(cli.shipped_notebooks()) == 9
    for notebook in cli.shipped_notebooks():
        assert (folder / notebook.name).read_bytes() == notebook.read_bytes()
    assert (folder / cli.TOUR).is_file()
    assert f"--ServerApp.root_dir={folder}" in launched
    assert launched[-2:] == ["--port", "9999"]


def test_an_options_value_is_not_taken_for_the_folder(tmp_path, monkeypatch, launched):
    monkeypatch.chdir(tmp_path)
    cli.main(["lab", "--port", "9999"])
    assert [path.name for path in tmp_path.iterdir()] == ["splinewidgets-notebooks"]
    assert launched[-2:] == ["--port", "9999"]


@pytest.mark.usefixtures("launched")
def test_edits_are_kept_and_missing_notebooks_come_back(tmp_path, capsys):
    cli.main(["lab", str(tmp_path)])
    last = tmp_path / cli.shipped_notebooks()[-1].name
    last.unlink()
    (tmp_path / cli.TOUR).write_text("mine")
    cli.main(["lab", str(tmp_path)])
    assert (tmp_path / cli.TOUR).read_text() == "mine"
    assert last.is_file()
    assert capsys.readouterr().out.count("Kept your") == 1


def test_a_file_in_place_of_the_folder_is_left_alone(tmp_path, launched):
    file = tmp_path / "notes"
    file.write_text("mine")
    with pytest.raises(SystemExit, match="Name another folder"):
        cli.main(["lab", str(file)])
    assert file.read_text() == "mine"
    assert not launched


def test_app_serves_a_course_notebook_by_name(launched):
    cli.main(["app", "01_tour"])
    defaults = {"host": None, "port": 8866, "visitors": 30, "idle": 60, "browser": True}
    assert launched == [cli.shipped_notebooks()[0].resolve(), defaults]


@pytest.mark.parametrize("option", ["--visitors=0", "--visitors=2.5", "--idle=-1", "--idle=nan"])
def test_app_refuses_limits_that_let_nobody_stay(option, launched, capsys):
    with pytest.raises(SystemExit):
        cli.main(["app", "01_tour", option])
    assert "invalid positive value" in capsys.readouterr().err
    assert not launched


@pytest.mark.parametrize("name", [".", "tour"])
def test_app_refuses_what_is_not_a_notebook(name, launched):
    with pytest.raises(SystemExit, match="one of: 01_tour"):
        cli.main(["app", name])
    assert not launched


def test_app_passes_no_option_on_to_voila(launched, capsys):
    with pytest.raises(SystemExit):
        cli.main(["app", "01_tour", "--Voila.ip=localhost"])
    assert "unrecognized" in capsys.readouterr().err
    assert not launched


def test_a_missing_host_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    with pytest.raises(SystemExit, match=r"\[lab\]"):
        cli.main(["lab", str(tmp_path)])


@pytest.mark.parametrize("name", ["02_bsplines.ipynb", "missing/02_bsplines.ipynb"])
def test_app_says_that_a_file_is_absent_and_how_to_get_the_courses(
    name, tmp_path, monkeypatch, launched
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"There is no file .*run: splinewidgets app 02_bsplines$"):
        cli.main(["app", name])
    assert not launched


@pytest.mark.parametrize(
    "options",
    [["--port", "9000"], ["--port=9000"], ["--no-browser"], ["-y", "--ServerApp.port", "9000"]],
)
def test_the_folder_may_follow_the_options(options, tmp_path, monkeypatch, launched):
    monkeypatch.chdir(tmp_path)
    cli.main(["lab", *options, "week3"])
    assert [path.name for path in tmp_path.iterdir()] == ["week3"]
    assert launched[2:] == options
