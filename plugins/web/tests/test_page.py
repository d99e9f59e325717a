"""The page, in headless Chromium."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

pytestmark = pytest.mark.services


def test_filtering_and_opening_an_item_are_kept_in_the_address(surveys, page, expect):
    page.goto(surveys.url)
    total = page.locator("#total")
    expect(total).to_have_text("120 items")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#results > li")).to_have_count(50)
    page.get_by_role("checkbox", name="fiji").check()
    expect(total).to_have_text("40 of 120 items")
    page.get_by_role("button", name="2003-01 to 2003-06").click()
    expect(total).to_have_text("2 of 120 items")
    page.get_by_role("link", name="surveys.fiji.radar.2003").click()
    expect(page).to_have_url(re.compile("item="))
    assert parse_qs(urlsplit(page.url).query) == {
        "f.site": ["fiji"],
        "time": ["2003-01/2003-06"],
        "item": ["surveys.fiji.radar.2003"],
    }
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("/archive/fiji_radar_20030601")
    expect(total).to_have_text("2 of 120 items")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.go_back()
    expect(total).to_have_text("40 of 120 items")


def test_a_box_can_be_dragged_across_the_antimeridian(surveys, page, expect):
    page.goto(surveys.url + "?f.site=fiji")
    area = page.locator("#map svg").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.3, area["y"] + area["height"] * 0.3)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.7, area["y"] + area["height"] * 0.7)
    page.mouse.up()
    expect(page).to_have_url(re.compile("bbox="))
    west, _, east, _ = map(float, parse_qs(urlsplit(page.url).query)["bbox"][0].split(","))
    assert west > 0 > east
    page.get_by_role("button", name="Remove site fiji").click()
    expect(page.get_by_role("checkbox", name="fiji")).not_to_be_checked()
    expect(page.locator("#total")).to_have_text("40 of 120 items")


def test_it_works_by_keyboard_at_phone_width(surveys, page, expect, tab_to):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(surveys.url)
    tab_to(page.get_by_label("Words to find"))
    page.keyboard.type("OSLO\n")
    expect(page.locator("#total")).to_have_text("40 of 120 items")
    tab_to(page.get_by_text("Facets", exact=True))
    page.keyboard.press("Enter")
    tab_to(lidar := page.get_by_role("checkbox", name="lidar"))
    page.keyboard.press("Space")
    expect(page.locator("#total")).to_have_text("20 of 120 items")
    expect(lidar).to_be_focused()
    tab_to(link := page.get_by_role("link", name="surveys.oslo.lidar.2000"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("2 assets")
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_facet_is_found_by_name(surveys, page, expect):
    page.goto(surveys.url + "?namespace=assets")
    expect(page.locator("#total")).to_have_text("240 assets")
    page.get_by_label("Find a facet").fill("FileName")
    page.keyboard.press("Enter")
    expect(page.locator(".facet").first).to_contain_text("filename")
    page.locator(".facet").first.get_by_role("checkbox").first.check()
    expect(page.locator("#total")).to_have_text("1 of 240 assets")


def test_a_bad_condition_is_explained(surveys, page, expect):
    page.goto(surveys.url + "?where=yaer>1")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'year'?")
    page.get_by_role("button", name="Remove where").click()
    expect(page.locator("#total")).to_have_text("120 items")


def test_a_workflow_is_rerun_from_its_menu_and_values_stay_text(project, serve, page, expect):
    markup = "<b id=made>&amp;"
    project.write(f"data/{markup}")
    project.write("data/plain")
    step = {"name": "regex", "inputs": {"regex": "(?P<label>[^/]+)$"}}
    workflow = {"facets": {"extraction_methods": [step], "aggregation_facets": ["label"]}}
    project.configure(workflow)
    project.run()
    workflow["facets"]["defaults"] = {"licence": "open"}
    project.configure(workflow)
    shutil.rmtree(project.folder / "data")

    with serve(project.folder, "scanner.yml") as server:
        page.goto(server.url)
        page.get_by_role("checkbox", name=markup).check()
        expect(page.locator("#total")).to_have_text("1 of 2 items")
        page.get_by_role("link", name="Workflows").click()
        page.get_by_role("button", name="Actions for main").click()
        page.get_by_role("menuitem", name="Rerun").click()
        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_role("radio", name="Raw data")).to_be_disabled()
        expect(dialog).to_contain_text("Not available: its sources' folders are gone")
        for token, outcome in ("wrong", "token is wrong"), (server.token, "2 changed"):
            dialog.get_by_label("The token").fill(token)
            dialog.get_by_role("button", name="Start rerun").click()
            expect(dialog.get_by_role("status")).to_contain_text(outcome)
        dialog.get_by_role("button", name="Close").click()
        page.get_by_role("link", name="Search", exact=True).click()
        page.locator("#results a").click()
        expect(page.get_by_role("dialog")).to_contain_text(f"/data/{markup}")
        expect(page.get_by_role("dialog")).to_contain_text("licenceopen")
        expect(page.locator("#made")).to_have_count(0)

        page.goto(f"{server.url}?view=workflows#token={server.token}")
        expect(page.get_by_text("Rerun, 2 assets")).to_be_visible()
        assert server.token not in page.url


def parameter(page, name):
    page.wait_for_url(re.compile(f"{name}="))
    return parse_qs(urlsplit(page.url).query)[name][0]


def test_a_range_of_time_is_chosen_by_mouse_touch_or_keyboard(surveys, page, expect):
    def centre(name):
        box = page.get_by_role("button", name=name).bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    first, last = "2003-01 to 2003-06", "2004-07 to 2004-12"
    page.goto(surveys.url)
    page.mouse.move(**centre(last))
    page.mouse.down()
    page.mouse.move(**centre(first))
    page.mouse.up()
    assert parameter(page, "time") == "2003-01/2004-12"
    expect(page.locator("#total")).to_have_text("12 of 120 items")

    page.goto(surveys.url)
    page.get_by_role("button", name=first).focus()
    for key in ["Shift+ArrowRight"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    assert parameter(page, "time") == "2003-01/2004-12"

    page.goto(surveys.url)
    session = page.context.new_cdp_session(page)
    for kind, points in ("Start", [centre(first)]), ("Move", [centre(last)]), ("End", []):
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert parameter(page, "time") == "2003-01/2004-12"


def test_the_map_moves_across_the_antimeridian_and_stays_with_no_match(surveys, page, expect):
    page.goto(surveys.url + "?text=nowhere")
    for name in ("Move east", "Move east", "Zoom in", "Search this view"):
        page.get_by_role("button", name=name).click()
    assert parameter(page, "bbox") == "90,-45,-90,45"
    page.get_by_role("button", name="Remove text").click()
    expect(page.locator("#total")).to_have_text("40 of 120 items")


def test_the_map_is_panned_by_dragging_and_by_keys_and_zoomed(surveys, page, expect):
    page.goto(surveys.url + "?text=nowhere")
    world = page.get_by_role("application")
    for key, view in (
        ("+", "-90 -45 180 90"),
        ("ArrowUp", "-90 -67.5 180 90"),
        ("ArrowLeft", "-135 -67.5 180 90"),
        ("-", "-225 -90 360 180"),
    ):
        world.press(key)
        expect(world).to_have_attribute("viewBox", view)
    page.get_by_role("button", name="Pan").click()
    area = world.bounding_box()
    degree, middle = min(area["width"], 2 * area["height"]) / 360, area["x"] + area["width"] / 2
    page.mouse.move(middle, area["y"] + 20)
    page.mouse.down()
    page.mouse.move(middle - 90 * degree, area["y"] + 20, steps=3)
    page.mouse.up()
    assert float(world.get_attribute("viewBox").split()[0]) == pytest.approx(-135, abs=2)
    assert "bbox" not in page.url


def test_an_items_paths_are_copied_and_downloaded(surveys, page, expect):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(surveys.url + "?item=surveys.oslo.lidar.2000")
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("Get the files").click()
    expect(dialog).to_contain_text("open_mfdataset")
    dialog.get_by_role("button", name="Copy all paths").click()
    expect(dialog).to_contain_text("Copied 2 paths")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Download the list").click()
    paths = "".join(f"/archive/oslo_lidar_20000601_10_59_11_60.{end}\n" for end in ("dat", "log"))
    assert page.evaluate("navigator.clipboard.readText()") == paths
    assert download.value.path().read_text() == paths


def test_a_gap_is_shown_in_the_audit_and_the_items_timeline(project, serve, page, expect):
    for year in (2000, 2001, 2002, 2004):
        project.write(f"data/Zürich_{year}01-{year}12.dat", "x" * 1001)
    regex = r"(?P<site>[^/_]+)_(?P<start_datetime>\d{6})-(?P<end_datetime>\d{6})"
    step = {"name": "regex", "inputs": {"regex": regex}}
    project.configure({"facets": {"extraction_methods": [step], "aggregation_facets": ["site"]}})
    project.run()
    with serve(project.folder, "scanner.yml") as server:
        page.goto(server.url + "?view=collections")
        expect(page.locator("#collections")).to_contain_text("1 item, 4 assetsVolume4 kB")
        page.get_by_role("link", name="Audit").click()
        page.locator("#audit .failures a").click()
        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_role("heading").first).to_have_text("main.Zürich")
        expect(dialog.get_by_role("img", name="with 1 gap")).to_be_visible()
        expect(dialog).to_contain_text("2003-01-01 00:00:00 UTC to 2003-12-31 23:59:59 UTC")
        expect(dialog).to_contain_text("4,004 bytes")
