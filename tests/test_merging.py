import json


def run(project, groups):
    for group, values in groups.items():
        for number, value in enumerate(values):
            project.write(f"data/{group}/{number}.json", json.dumps({"v": value}))
    steps = [
        {"name": "regex", "inputs": {"regex": r"/(?P<group>\w+)/[^/]+$"}},
        {"name": "json_extract", "inputs": {"extraction_keys": [{"name": "v", "key": "v"}]}},
    ]
    facets = {"extraction_methods": steps, "aggregation_facets": ["group"], "search_facets": ["v"]}
    project.configure({"facets": facets})
    project.run()
    return project.records("items"), project.records("collections")["main"]["summaries"]


def test_a_facet_that_one_item_has_too_many_values_of_is_not_summarised(project):
    items, summaries = run(project, {"big": range(101), "small": [7]})
    assert items["main.big"]["too_many_values"] == ["v"]
    assert items["main.small"]["properties"]["v"] == 7
    assert summaries == {"group": ["big", "small"]}


def test_a_long_list_that_assets_agree_on_stays_on_their_item(project):
    items, summaries = run(project, {"one": [list(range(101))] * 2})
    assert items["main.one"]["properties"]["v"] == list(range(101))
    assert "v" not in summaries


def test_true_and_1_are_different_values(project):
    items, _ = run(project, {"one": [1, True]})
    assert json.dumps(items["main.one"]["properties"]["v"]) == "[1, true]"
