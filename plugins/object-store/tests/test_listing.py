import hashlib
import json
import random

import pytest

CHECKSUM = {"facets": {"extraction_methods": [{"name": "checksum"}]}}
DENIED = 403, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


def configure(project, workflow=None, **options):
    config = {"inputs": [{"name": "object_store", "workflow": "main"} | options], "workers": 1}
    project.write("scanner.yml", config | {"workflows": {"main": workflow or {"name": "main"}}})


def locations(project):
    return sorted(body["location"] for body in project.records("assets").values())


def test_scan_takes_a_folder_by_whole_segments_or_one_object(project, server):
    server.objects = dict.fromkeys(["b/data/a", "b/data/x/b", "b/database/c", "b/one.txt"], b"hi")
    project.scanner("scan", "s3://b/data", "s3://b/one.txt", "--workers", 1)
    assert locations(project) == ["s3://b/data/a", "s3://b/data/x/b", "s3://b/one.txt"]
    assert project.assets()["a"]["size"] == 2
    assert project.assets()["a"]["modified_time"] == "2020-01-01T00:00:00Z"


@pytest.mark.parametrize("page_size", [3, 1000])
def test_any_key_is_an_asset_that_can_be_opened_but_folder_markers_are_not(
    project, server, page_size
):
    keys = ["a b", "é+%20#?.nc", "line\nbreak", "x//y", "/rooted", "d/./e", "f", "f/g", "\ufffd"]
    server.objects = {f"b/{key}": key.encode() for key in keys} | {"b/empty": b""}
    server.objects |= dict.fromkeys(["b/x/", "b/bare/", "b/h_$folder$"], b"")
    server.page_size = page_size
    configure(project, CHECKSUM, url="s3://b")
    project.run()
    found = [json.dumps(body["properties"]) for body in project.records("assets").values()]
    assert len(found) == len(keys) + 1
    for key in [*keys, ""]:
        assert sum(hashlib.sha256(key.encode()).hexdigest() in each for each in found) == 1


def test_a_random_tree_is_listed_once_whatever_the_page_size(project, server):
    chance = random.Random(1)
    paths = {"/".join(chance.choices("abc", k=chance.randint(0, 4))) for _ in range(60)}
    server.objects = {f"b/{p}/{n}.f".replace("//", "/"): b"1" for p in paths for n in range(3)}
    configure(project, url="s3://b")
    for page_size, added in ((2, len(server.objects)), (20, 0), (1000, 0)):
        server.page_size = page_size
        summary = project.run()
        assert (summary["added"], summary["changed"], summary["removed"]) == (added, 0, 0)
    assert locations(project) == sorted(f"s3://{path}" for path in server.objects)


def test_a_change_is_seen_by_its_etag_alone_and_a_deletion_is_followed(project, server):
    server.objects = {"b/same": b"1", "b/edited": b"1", "b/sub/gone": b"1"}
    configure(project, CHECKSUM, url="s3://b")
    project.run()
    server.objects = {"b/same": b"1", "b/edited": b"2"}
    server.requests.clear()
    summary = project.run()
    assert [summary[count] for count in ("changed", "removed", "unchanged")] == [1, 1, 1]
    assert [each.name for each in server.requests if "Range" in each.headers] == ["b/edited"]


@pytest.mark.parametrize("reply", [DENIED, (200, b"<html><p>Log in first</p></html>")])
@pytest.mark.parametrize("source", [{"url": "s3://b"}, {"bucket": "b", "prefix": "k"}])
def test_a_listing_that_fails_part_way_removes_nothing(project, server, reply, source):
    server.objects, server.page_size = {f"b/k{n}": b"1" for n in range(9)}, 3
    configure(project, **source)
    project.run()
    del server.objects["b/k0"]
    server.interfere = lambda request: "continuation-token" in request.query and reply
    assert project.run(status=1)["removed"] == 0
    assert len(project.assets()) == 9
    server.interfere = lambda request: None
    assert project.run()["removed"] == 1
    assert not project.failures()


def test_asset_scanners_options_give_its_uris(project, server):
    server.objects = dict.fromkeys(["b/run1/a", "b/run2.zarr/x/0", "b/other", "c/run3"], b"1")
    keys = {"aws_access_key_id": "own-access-key", "aws_secret_access_key": "own-secret"}
    options = {"endpoint_url": server.url, "session_kwargs": keys, "delimiter": ".zarr/"}
    configure(project, bucket="b", prefix="run", **options)
    project.run()
    assert locations(project) == [f"{server.url}/b/run1/a", f"{server.url}/b/run2.zarr"]
    assert all("own-access-key" in each.headers["Authorization"] for each in server.requests)
    configure(project, **options)
    assert project.run()["added"] == 2


def test_more_buckets_than_one_reply_holds_are_all_listed(project, server):
    server.objects, server.page_size = {f"b{n}/a": b"1" for n in range(5)}, 2
    configure(project, endpoint_url=server.url)
    assert project.run()["added"] == 5


def test_an_empty_page_with_more_to_come_is_no_empty_folder(project, server):
    empty = (
        b"<R><IsTruncated>true</IsTruncated><NextContinuationToken>0</NextContinuationToken></R>"
    )
    server.objects = {"b/top": b"", "b/top/a": b"1", "b/top/g.set/0": b"1"}
    server.interfere = lambda r: (
        "list-type" in r.query and "continuation-token" not in r.query and (200, empty)
    )
    configure(project, url="s3://b/top", delimiter=".set/")
    project.run()
    assert locations(project) == ["s3://b/top/a", "s3://b/top/g.set"]


def test_a_grouped_folder_is_unchanged_when_its_keys_come_in_another_order(project, server):
    def listing(request):
        page = "".join(f"<Contents><Key>g.set/{key}</Key><Size>1</Size></Contents>" for key in keys)
        return 200, f"<R><IsTruncated>false</IsTruncated>{page}</R>".encode()

    server.interfere, keys = listing, ["a", "b"]
    configure(project, url="s3://b/g.set/", delimiter=".set/")
    assert project.run()["added"] == 1
    keys.reverse()
    assert project.run()["unchanged"] == 1


def test_keys_that_may_see_only_one_folder_are_enough(project, server):
    def policy(request):
        if "list-type" in request.query:
            return not request.query["prefix"].startswith("data/") and DENIED
        return request.name not in server.objects and DENIED

    server.objects = dict.fromkeys(["b/data/s/.zgroup", *(f"b/data/{n}" for n in range(3))], b"{}")
    server.interfere, server.page_size = policy, 2
    configure(project, url="s3://b/data")
    assert project.run()["added"] == 4
    configure(project, url="s3://b/other")
    assert "Access Denied" in project.scanner("run", "scanner.yml", status=1).stderr


def test_one_object_needs_no_right_to_list(project, server):
    server.objects = {"b/a": b"1"}
    server.interfere = lambda request: "list-type" in request.query and DENIED
    configure(project, CHECKSUM, url="s3://b/a")
    assert project.run()["added"] == 1


def test_a_bucket_in_another_region_is_signed_for_that_one(project, server):
    moved = b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-2</Region></Error>"
    server.objects = {"b/a": b"1"}
    server.interfere = lambda r: "/eu-west-2/" not in r.headers["Authorization"] and (400, moved)
    configure(project, CHECKSUM, url="s3://b")
    assert project.run()["added"] == 1


def test_anonymous_requests_are_not_signed(project, server):
    server.objects = {"b/a": b"1"}
    configure(project, url="s3://b", anonymous=True)
    assert project.run()["added"] == 1
    assert not any("Authorization" in each.headers for each in server.requests)


@pytest.mark.parametrize("page_size", [4, 1000])
def test_a_zarr_store_is_one_asset_that_changes_with_its_metadata(project, server, page_size):
    array = json.dumps({"node_type": "array", "attributes": {"fill": float("nan")}}).encode()
    server.objects = {"b/two/.zgroup": b"{}", "b/two/t/.zarray": b"{}", "b/three/zarr.json": array}
    server.objects |= {f"b/{store}{n}": b"1" for store in ("two/t/", "three/c.") for n in range(9)}
    server.page_size = page_size
    configure(project, url="s3://b")
    project.run()
    assert locations(project) == ["s3://b/three", "s3://b/two"]
    server.objects["b/two/t/.zarray"] = b"[]"
    assert project.run()["changed"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "set `url`"),
        ({"url": "ftp://b/c"}, "must start with s3://"),
        ({"url": "s3://b", "bucket": "b"}, "not both"),
        ({"url": "s3://key:hunter22@b"}, "keys go in session_kwargs"),
        ({"bucket": "b", "endpoint_url": "127.0.0.1:1"}, "must be an http://"),
        ({"bucket": "b", "delimiter": "_"}, "must end in a slash"),
        ({"bucket": "b", "session_kwargs": {"aws_access_key_id": "hunter22"}}, "set both"),
    ],
)
def test_bad_options_are_refused_before_any_request(project, server, options, words):
    configure(project, **options)
    stderr = project.scanner("run", "scanner.yml", status=2).stderr
    assert words in " ".join(stderr.split())
    assert "hunter22" not in stderr
    assert not server.requests


def test_a_change_to_any_member_of_a_grouped_folder_is_noticed(project, server):
    server.objects = {f"b/a.set/{name}": b"1" for name in [*range(9), "x/deep"]}
    server.page_size = 3
    configure(project, url="s3://b", delimiter=".set/")
    project.run()
    for name in ("8", "x/deep"):
        server.objects[f"b/a.set/{name}"] = b"22"
        assert project.run()["changed"] == 1
