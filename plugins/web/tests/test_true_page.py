"""The page shows what is true, when replies are slow, fail or overtake each other."""

import os
import re
import shutil

import pytest

from scanner_core import run

pytestmark = pytest.mark.services
LABEL = {"name": "regex", "inputs": {"regex": "(?P<label>[^/]+)$"}}
JSON = {"name": "json_extract", "inputs": {"extraction_keys": ["site"]}}
WAITING = '''
@attrs.frozen
class Wait(ExtractionMethod):
    """Waits while the file `hold` exists."""
    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset, facets):
        while os.path.exists("hold"):
            time.sleep(0.05)
        return {}
'''


def workflow(*steps, **facets):
    return {"facets": {"extraction_methods": list(steps), **facets}}


def hold(page, pattern):
    """Return the list in which matching requests wait."""
    waiting = []
    page.route(re.compile(pattern), lambda route: waiting.append(route))
    return waiting


def first_of(page, waiting):
    while not waiting:
        page.wait_for_timeout(20)
    return waiting.pop(0)


def start_rerun(page, name, mode="Index"):
    page.get_by_role("button", name=f"Actions for {name}").click()
    page.get_by_role("menuitem", name="Rerun").click()
    page.get_by_role("radio", name=mode).check()
    page.get_by_role("button", name="Start rerun").click()


def badge(page, name):
    return page.get_by_role("region", name=name, exact=True).locator(".badge")


def test_a_late_reply_is_not_drawn_under_a_newer_filter(surveys, page, expect):
    page.goto(surveys.url)
    pages, fiji = hold(page, "after="), hold(page, "site=fiji$")
    page.get_by_role("button", name="Show more").click()
    page.get_by_label("Words to find").fill("lidar")
    page.get_by_role("checkbox", name="oslo").check()
    expect(page.locator("#total")).to_have_text("20 of 120 items")
    first_of(page, pages).continue_()

    page.goto(surveys.url)
    page.get_by_role("checkbox", name="fiji").check()
    page.get_by_role("button", name="Show more").dispatch_event("click")
    with page.expect_response(re.compile("site=fiji$")):
        first_of(page, fiji).continue_()
    expect(page.locator("#total")).to_have_text("40 of 120 items")
    with page.expect_response(re.compile("after=")) as late:
        first_of(page, pages).continue_()
    late.value.finished()
    expect(page.locator("#results a")).to_have_text([re.compile("fiji")] * 25)


def test_an_overtaken_search_is_dropped(surveys, page, expect):
    page.goto(surveys.url)
    slow = hold(page, "site=fiji$")
    page.get_by_role("checkbox", name="fiji").check()
    request = first_of(page, slow)
    page.get_by_role("checkbox", name="oslo").check()
    expect(page.locator("#total")).to_have_text("80 of 120 items")
    request.continue_()
    page.wait_for_timeout(200)
    expect(page.locator("#total")).to_have_text("80 of 120 items")


def test_a_failed_page_can_be_retried_and_an_error_leaves_the_controls(surveys, page, expect):
    page.goto(surveys.url)
    page.route(re.compile("after="), lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#results > li")).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#results > li")).to_have_count(50)
    expect(page.get_by_role("alert")).to_have_count(0)

    page.goto(surveys.url + "?where=filename LIKE 'fiji%25'")
    expect(page.get_by_role("alert")).to_be_visible()
    page.locator("[name=namespace]").select_option("Assets")
    expect(page.locator("#total")).to_have_text("80 of 240 assets")


def test_a_filter_is_applied_or_removed_when_the_namespace_changes(surveys, page, expect):
    page.goto(surveys.url + "?namespace=assets&f.site=fiji")
    page.get_by_role("checkbox", name=".log").check()
    expect(page.locator("#total")).to_have_text("40 of 240 assets")
    page.locator("[name=namespace]").select_option("Items")
    expect(page.locator("#total")).to_have_text("40 of 120 items")
    expect(page.locator("#search-notes")).to_contain_text("No item has the facet extension")
    expect(page.locator("#choices .chip")).to_have_count(1)

    page.goto(surveys.url + "?f.asset_count=3")
    expect(page.locator("#total")).to_have_text("0 of 120 items")
    page.locator("[name=namespace]").select_option("Assets")
    expect(page.locator("#total")).to_have_text("240 assets")
    expect(page.locator("#choices .chip")).to_have_count(0)


def test_the_page_follows_the_catalog_from_before_its_first_run(project, serve, page, expect):
    names = [f"/d/{number:03}" for number in range(250)]
    project.write("names.txt", "\n".join(names))
    one_item = workflow(defaults={"set": "a"}, aggregation_facets=["set"])
    config = project.configure(one_item, {"name": "text_file", "path": "names.txt"}, catalog="x.db")
    with serve(project.folder, "scanner.yml") as server:
        page.goto(server.url + "?namespace=assets")
        expect(page.locator("#fill")).to_have_text(f"scanner run {config}")
        run(config)
        expect(page.locator("#total")).to_have_text("250 assets")

        page.get_by_role("link", name="003").click()
        expect(page.locator("#chosen")).to_contain_text("/d/003")
        slow = hold(page, "api/assets")
        more = page.get_by_role("button", name="Show more assets")
        more.scroll_into_view_if_needed()
        more.dblclick(force=True)
        first_of(page, slow).continue_()
        expect(page.locator(".assets > li")).to_have_count(200)
        assert not slow
        more.click()
        first_of(page, slow).continue_()
        expect(page.locator(".assets .location")).to_have_text(names)
        page.get_by_role("button", name="Close").click()
        expect(page.get_by_role("link", name="003")).to_be_focused()
        expect(page).not_to_have_url(re.compile("item="))

        page.get_by_role("link", name="Changes").click()
        expect(page.locator("#changes")).to_contain_text("250 added")
        project.write("names.txt", "\n".join(names[1:]))
        run(config)
        page.get_by_role("link", name="Search", exact=True).click()
        expect(page.locator("#total")).to_have_text("249 assets")
        project.write("names.txt", "\n".join(names[2:]))
        run(config)
        page.get_by_role("button", name="Update the results").click()
        expect(page.locator("#total")).to_have_text("248 assets")


def test_each_workflow_has_its_own_state(project, serve, page, expect):
    def configure(*names, **more):
        inputs = [{"name": "file_system", "path": n, "workflow": n} for n in names]
        workflows = {name: workflow(JSON) for name in names}
        return project.write("scanner.yml", {"inputs": inputs, "workflows": workflows} | more)

    for name in ("data", "data2", "new"):
        project.write(f"{name}/a", '{"site": "oslo"}')
    for number in range(60):
        project.write(f"bad/{number}", "{")
    run(config := configure("data", "data2", "bad"))
    shutil.rmtree(project.folder / "data2")
    run(config)
    with serve(project.folder, "scanner.yml") as server:
        page.goto(f"{server.url}?view=workflows#token={server.token}")
        expect(page.locator(".workflow .badge:visible")).to_have_text(
            ["No failures", "Run incomplete", "60 failed"]
        )
        start_rerun(page, "data2")
        expect(page.get_by_role("dialog")).to_contain_text("finished")
        page.go_back()
        expect(page.get_by_role("button", name="Actions for data2")).to_be_focused()
        expect(badge(page, "data2")).to_have_text("Run incomplete")
        page.get_by_text("60 failures", exact=True).click()
        page.get_by_role("button", name="Show more").click()
        expect(page.locator(".workflow .failures li")).to_have_count(60)

        configure("data", "new")
        expect(badge(page, "new")).to_have_text("Never run on an asset")
        expect(page.get_by_role("region", name="Failures outside")).to_contain_text("bad/0")
        project.write("scanner.yml", "inputs: [")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("mistake: .*scanner.yml"))
        expect(badge(page, "data")).to_have_text("Unknown")
        configure("data", catalog="other.db")
        expect(page.get_by_role("alert")).to_contain_text("names another catalog")
        expect(badge(page, "bad")).to_have_text("60 failed")


def test_a_rerun_is_shown_running_failed_or_interrupted(project, serve, page, expect):
    project.install(WAITING, extraction_methods={"wait": "Wait"})
    project.write("data/a")
    project.configure(workflow({"name": "wait"}))
    project.run()
    with serve(project.folder, "scanner.yml", env=os.environ | project.environment) as server:
        page.goto(f"{server.url}?view=workflows#token={server.token}")
        project.configure(workflow({"name": "wait"}), logging={"filename": "data/a/no.log"})
        start_rerun(page, "main")
        page.keyboard.press("Escape")
        expect(page.locator("#latest-rerun")).to_contain_text("The rerun of main failed: logging")
        expect(badge(page, "main")).to_have_text("Rerun failed")

        project.configure(workflow({"name": "wait"}))
        project.write("hold")
        start_rerun(page, "main", "Raw data")
        page.keyboard.press("Escape")
        expect(badge(page, "main")).to_have_text("Running")
        while server.get("api/workflows").json()["runs"][0]["outcome"] != "running":
            page.wait_for_timeout(50)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    with serve(project.folder, "scanner.yml", env=os.environ | project.environment) as server:
        page.goto(f"{server.url}?view=workflows")
        expect(badge(page, "main")).to_have_text("Interrupted")


def test_warnings_lagging_outputs_and_bare_sources_are_shown(project, serve, page, expect):
    def configure(**defaults):
        inputs = [
            {"name": "file_system", "path": "data", "workflow": "main"},
            {"name": "file_system", "path": "loose"},
        ]
        config = {
            "inputs": inputs,
            "workflows": {"main": workflow(JSON, defaults=defaults)},
            "outputs": [{"name": "stac", "path": "out/stac"}],
            "logging": {"filename": "run.log", "level": "info"},
        }
        return project.write("scanner.yml", config)

    for name in ("data/a", "data/b", "loose/c"):
        project.write(name, '{"site": "oslo"}')
    configure()
    project.run()
    (project.folder / "run.log").unlink()
    shutil.rmtree(project.folder / "out")
    project.write("out", "A file is in the way.")
    project.write("data/b", '{"site": "bergen"}')
    configure(licence="open")
    with serve(project.folder, "scanner.yml") as server:
        page.goto(f"{server.url}?view=workflows#token={server.token}")
        outputs = page.get_by_role("region", name="Outputs")
        expect(outputs).to_contain_text("Up to date")
        expect(page.get_by_role("region", name="no workflow")).to_contain_text("loose")
        start_rerun(page, "main", "Raw data")
        page.keyboard.press("Escape")
        expect(page.locator("#latest-rerun")).to_contain_text("finished with failures")
        expect(outputs).to_contain_text("behind")
        expect(page.get_by_role("region", name="main")).to_contain_text("or has changed")
    assert "finished" in (project.folder / "run.log").read_text()
