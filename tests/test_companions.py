import pytest


def configure(project, *companions, facets=("flight",)):
    step = {"name": "regex", "inputs": {"regex": r"_(?P<flight>b\d+)\.dat$"}}
    workflow = {"facets": {"extraction_methods": [step], "aggregation_facets": list(facets)}}
    project.configure(workflow | {"companions": list(companions)})


def items_of(project):
    """Return each file's item, checking that the items agree."""
    placed = {name: body["item_id"] for name, body in project.assets().items()}
    counts = {id: body["asset_count"] for id, body in project.records("items").items()}
    assert counts == {id: list(placed.values()).count(id) for id in placed.values()}
    return {name: "alone" if name in id else id for name, id in placed.items()}


def test_a_readme_joins_the_item_of_its_folder(project):
    for name in ("one/core_b1.dat", "one/README", "two/core_b2.dat", "two/notes.txt"):
        project.write(f"data/{name}")
    configure(project, {"regex": "README", "by": "folder"})
    summary = project.run()
    assert items_of(project)["README"] == "main.b1"
    assert items_of(project)["notes.txt"] == "alone"
    assert summary["lacking"] == {"flight": 1}
    assert project.run()["unchanged"] == 4


def test_a_sidecar_joins_the_data_with_its_longest_stem(project):
    for name in ("x.a_b1.dat", "x.c_b2.dat", "x.a_b1.dat.md5", "x.c_b2.xml", "x.txt", "y.txt"):
        project.write(f"data/{name}")
    configure(project, {"by": "stem"})
    project.run()
    placed = items_of(project)
    assert [placed[name] for name in ("x.a_b1.dat.md5", "x.c_b2.xml", "x.txt", "y.txt")] == [
        "main.b1",
        "main.b2",
        "alone",
        "alone",
    ]


def test_a_companion_follows_its_data_as_that_comes_and_goes(project):
    project.write("data/README")
    configure(project, {"by": "folder"})
    for change, name, expected in (
        ("add", "core_b1.dat", "main.b1"),
        ("add", "README", "main.b1"),
        ("add", "core_b2.dat", "alone"),
        ("remove", "core_b1.dat", "main.b2"),
        ("remove", "core_b2.dat", "alone"),
    ):
        path = project.write(f"data/{name}", "new")
        if change == "remove":
            path.unlink()
        project.run()
        assert items_of(project)["README"] == expected
    assert project.run()["lacking"] == {"flight": 1}


def test_taking_the_rule_away_leaves_the_companion_alone(project):
    project.write("data/README")
    project.write("data/core_b1.dat")
    configure(project, {"by": "folder"})
    project.run()
    configure(project)
    project.run()
    assert items_of(project)["README"] == "alone"


def test_a_sidecar_joins_data_that_is_an_item_of_its_own(project):
    project.write("data/scene.dat")
    project.write("data/scene.dat.md5")
    configure(project, {"regex": r"\.md5$"}, facets=())
    assert project.run()["items"] == 1
    assert {body["item_id"] for body in project.assets().values()} == set(project.records("items"))


def test_a_companion_stays_out_of_another_collection(project):
    names = "tas_Amon_M_historical_r1i1p1f1_gn_185001-185012.nc", "README"
    project.write("listing.txt", "".join(f"/archive/{name}\n" for name in names))
    workflow = {"detect": True, "companions": [{"regex": "README", "by": "folder"}]}
    project.configure(workflow, {"name": "text_file", "path": "listing.txt"})
    project.run()
    assert items_of(project)["README"] == "alone"


@pytest.mark.parametrize("by", ["folder", "stem"])
def test_an_output_hears_only_of_the_final_item(project, by):
    project.write("data/core_b1.dat")
    project.write("data/core_b1.txt")
    project.write(
        "descriptions/main.yml",
        {
            "companions": [{"by": by}],
            "facets": {
                "extraction_methods": [{"name": "regex", "inputs": {"regex": r"_(?P<f>b\d)\.dat"}}],
                "aggregation_facets": ["f"],
            },
        },
    )
    printed = project.scanner(
        "scan", "data", "--descriptions", "descriptions", "--workflow", "main"
    )
    assert printed.stdout.count('"item_id":"main.b1"') == printed.stdout.count('"item_id"') == 3


def test_a_companion_joins_an_item_whose_assets_have_different_aggregators(project):
    step = {"name": "regex", "inputs": {"regex": r"_(?P<site>[a-z]+)_(?P<version>v\d)\.nc"}}
    top = {
        "datasets": ["data"],
        "collection": {"id": "c"},
        "companions": [{"regex": "README", "by": "folder"}],
        "facets": {"extraction_methods": [step], "aggregation_facets": ["site", "version"]},
    }
    sub = {"datasets": ["data/sub"], "aggregator": {"name": "items", "version_facet": "version"}}
    project.configure(workflows={"top": top, "sub": sub})
    for names in (["a_oban_v1.nc", "sub/b_oban_v1.nc"], ["c_oban_v1.nc", "README"]):
        for name in names:
            project.write(f"data/{name}")
        project.run()
    assert project.assets()["README"]["item_id"] == "c.oban.v1"
