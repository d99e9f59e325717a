"""The slips that people make at the command line, and what they are told."""

import json
import re

import pytest


@pytest.fixture
def weather(project):
    """A project whose config, and so its catalog, has a name of its own."""
    project.write("data/oban/rain.csv")
    project.write("data/wick/rain.csv")
    project.configure().rename(project.folder / "weather.yml")
    project.catalog = project.folder / "weather.db"
    return project


def test_commands_name_the_catalog_that_is_there_when_the_default_is_not(weather):
    weather.scanner("run", "weather.yml")
    for command in ("status", "failures", "export", "search", "forget data"):
        said = weather.scanner(*command.split(), status=2).stderr
        assert "Pass a config, or --catalog weather.db" in said


def test_forget_takes_a_config_and_one_prefix(weather):
    weather.scanner("run", "weather.yml")
    for names in (["data/oban", "data/wick"], ["weather.yml", "data/oban", "data/wick"]):
        assert "one PREFIX" in weather.scanner("forget", *names, status=2).stderr
    weather.scanner("forget", "weather.yml", "data/oban")
    [kept] = weather.records("assets").values()
    assert kept["location"].endswith("wick/rain.csv")


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("run data", "error: data is a folder, not a config. `scanner scan` takes a folder"),
        ("run", "error: Missing argument 'CONFIG'.\nUsage: scanner run"),
        ("rerun weather.yml w", "error: Missing option '--from'. Choose from: raw, index\n"),
        ("rerun weather.yml w --from raw --json", "error: --json is for --dry-run"),
        ("init weather.yml", "error: weather.yml is YAML. Give the folder of data"),
        ("scan data --take-over", "error: No such option"),
        ("scan data --namespace item", "error: --namespace: 'item' is not allowed"),
        ("scan data --workflow cmip9", "error: --workflow: there is no workflow"),
        ("scan data --descriptions nowhere", "error: --descriptions: there is no folder"),
    ],
)
def test_a_slip_is_refused_in_the_words_that_were_typed(weather, command, said):
    assert weather.scanner(*command.split(), status=2).stderr.startswith(said)
    assert not list(weather.folder.glob("*.db"))


def test_run_does_not_ask_for_an_option_that_it_lacks(weather):
    weather.scanner("run", "weather.yml")
    said = weather.scanner("run", "weather.db", status=2).stderr
    assert "is a catalog, not a config" in said
    assert "put --catalog before it" not in said


def test_scanning_a_config_points_to_run(weather):
    assert "use `scanner run`" in weather.scanner("scan", "weather.yml").stderr


def test_init_on_a_data_file_asks_for_its_folder(project):
    project.write("a.nc", b"CDF\x01\0\0")
    assert "give its folder" in project.scanner("init", "a.nc", status=2).stderr


def test_a_wildcard_in_a_path_is_named_as_the_cause(weather):
    weather.configure(source={"path": "data/*/rain.csv"})
    assert "takes no wildcards" in weather.scanner("run", "scanner.yml", status=1).stderr


@pytest.mark.parametrize("command", ["run", "check", "explain data/oban/rain.csv"])
def test_a_dataset_that_misses_the_source_is_shown(weather, command):
    weather.write("descriptions/far.yml", {"datasets": ["/badc"]})
    weather.write("descriptions/rain.yml", {"datasets": ["data"]})
    weather.configure(item_descriptions="descriptions")
    name, *rest = command.split()
    done = weather.scanner(name, "scanner.yml", *rest)
    nearest = f"The nearest dataset is {weather.folder}/descriptions/data/, of 'rain'."
    assert nearest in (done.stderr if name == "run" else done.stdout)


def test_a_run_names_a_description_without_datasets_but_not_one_for_a_part(weather):
    weather.write("descriptions/oban.yml", {"datasets": ["../data/oban"]})
    weather.write("descriptions/rain.yml", {"collection": {"id": "rain"}})
    weather.configure(item_descriptions="descriptions")
    [note] = re.findall("note: .*", weather.scanner("run", "scanner.yml").stderr)
    assert "'rain' applies to nothing" in note


def test_a_presets_step_is_named_by_its_line_in_what_show_prints(project):
    project.write("data/a.txt")
    project.configure(source={"workflow": "cmip6"})
    line = re.search(
        r"media_type +preset cmip6:(\d+)", project.scanner("check", "scanner.yml").stdout
    )
    text = project.scanner("plugins", "show", "cmip6").stdout.partition("cmip6.yml:\n\n")[2]
    assert "name: media_type" in text.splitlines()[int(line[1]) - 1]


def test_a_log_file_is_beside_its_config_and_is_no_asset(project):
    project.write("data/a.txt")
    inputs = [{"name": "file_system", "path": "."}]
    logs = {"filename": "run.log", "level": "info"}
    project.write("data/c.yml", {"inputs": inputs, "catalog": "../scanner.db", "logging": logs})
    project.scanner("run", "data/c.yml")
    assert (project.folder / "data/run.log").exists()
    assert set(project.assets()) == {"a.txt", "c.yml"}


def test_a_schema_gives_each_choice_once(project):
    choices = json.loads(project.scanner("schema").stdout)["properties"]["catalog"]["anyOf"]
    assert choices.count({"type": "null"}) == 1


def test_a_dry_runs_failures_are_not_looked_for_in_the_catalog(project):
    project.write("data/a.txt")
    project.configure({})
    project.run()
    project.configure({"overrides": {"datetime": "soon"}})
    command = ("rerun", "scanner.yml", "main", "--from", "index", "--dry-run")
    assert "and why: scanner check" in project.scanner(*command, status=1).stderr
    assert "soon" in project.scanner("check", "scanner.yml", status=1).stdout
