"""What is hidden does not come out by way of a move, a link, a sidecar or a trial."""

import pytest

from scanner_core import ConfigError, move, run


def hiding(regex, **category):
    return {"detect": True, "categories": [{"label": "hidden", "regex": regex} | category]}


@pytest.mark.parametrize("has_id", [True, False])
def test_a_move_that_stops_a_category_from_matching_is_held_back(project, has_id):
    project.write("data/a"), project.write("data/embargo/secret")
    workflow, source = hiding("/data/embargo/"), {"id": "archive"} if has_id else {}
    run(project.configure(workflow, source))
    (project.folder / "data").rename(project.folder / "new")
    if not has_id:
        move(str(project.folder / "data"), str(project.folder / "new"), project.catalog)
    config = project.configure(workflow, source | {"path": "new"})
    for _ in range(2):
        assert "category no longer matches" in run(config).problems[0]
        assert sorted(project.assets()) == ["a"]
    assert run(config, allow_unhiding=True).ok
    assert sorted(project.assets()) == ["a", "secret"]


def test_a_wider_root_that_stops_a_category_from_matching_is_held_back(project):
    project.write("data/2020/a"), project.write("data/2020/embargo/secret")
    workflow = hiding("^/embargo/", below_root=True)
    run(project.configure(workflow, {"path": "data/2020"}))
    assert not run(project.configure(workflow)).ok
    assert sorted(project.assets()) == ["a"]
    assert run(project.configure(hiding("/embargo/"))).ok


def test_a_file_that_is_moved_out_of_a_hidden_folder_is_shown(project):
    path = project.write("data/embargo/a", "text")
    project.write("data/b")
    run(config := project.configure(hiding("/embargo/")))
    path.rename(project.folder / "data/a")
    assert run(config).ok
    assert sorted(project.assets()) == ["a", "b"]


def test_a_public_prefix_that_a_move_left_behind_is_an_error(project):
    project.write("new/a")
    config = project.configure(source={"path": "new"}, public_urls={"old": "https://example.org"})
    with pytest.raises(ConfigError, match="old covers no source"):
        run(config)


def test_the_sidecars_of_a_hidden_file_are_hidden(project):
    for name in ("a.dat", "secret.dat"):
        for ending in ("", ".md5", ".aux.xml", ".png"):
            project.write(f"data/{name}{ending}", "text")
    run(project.configure(hiding(r"secret\.dat$")))
    assert sorted(project.assets()) == ["a.dat", "a.dat.aux.xml", "a.dat.md5", "a.dat.png"]


def test_a_link_does_not_name_its_hidden_target(project):
    (project.folder / "data/to_hidden").parent.mkdir()
    (project.folder / "data/to_hidden").symlink_to(project.write("data/embargo/secret"))
    (project.folder / "data/to_open").symlink_to(project.write("data/open"))
    run(project.configure(hiding("/embargo/")))
    assert "secret" not in str(project.assets())
    assert project.assets()["to_open"]["link_target"].endswith("/open")


def test_a_trial_adds_nothing_that_a_config_might_hide(project):
    project.write("data/a")
    run(project.configure(hiding("/embargo/")))
    project.write("data/embargo/secret")
    assert project.summary("scan", "data")["other_records"] == {"scanner.yml": 2}
    assert sorted(project.assets()) == ["a"]


def test_a_config_that_shows_what_another_hides_says_so(project):
    project.write("data/a"), project.write("data/embargo/secret")
    run(project.configure(hiding("/embargo/")))
    other = {"catalog": "scanner.db", "inputs": [{"name": "file_system", "path": "data"}]}
    assert "scanner.yml hides 1 of" in run(project.write("other.yml", other)).notes[0]


def test_a_label_that_nearly_says_hidden_is_an_error(project):
    with pytest.raises(ConfigError, match="would hide nothing"):
        run(project.configure(hiding("x", label="Hidden")))
