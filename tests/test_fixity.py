"""Checksums against sidecars, manifests and their own past; `verify`; and accepting a hash."""

import hashlib
import json
import os

import pytest

from scanner_core import Catalog, accept, load_config, rerun, run, unaccept, verify

GOOD, BAD = b"good content", b"good contenu"
MD5, SHA256 = hashlib.md5(GOOD).hexdigest(), hashlib.sha256(GOOD).hexdigest()


@pytest.fixture
def config(project):
    return project.configure({"facets": {"extraction_methods": ["checksum"]}}, workers=1)


def corrupt(path, content=BAD):
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def published(project, name="a b.nc"):
    return project.assets()[name]["properties"].get("checksum")


def disputed(project):
    with Catalog(project.catalog) as catalog:
        return [each.location.rpartition("/")[2] for each in catalog.audit(["checksum"])]


MANIFESTS = {
    "bag/data/a b.nc.md5": MD5.upper(),
    "bag/data/a b.nc.sha256": f"{SHA256} */elsewhere/old name.nc\n",
    "bag/data/a b.md5": f"\ufeffMD5 (a b.nc) = {MD5}\r\n",
    "bag/data/checksums.md5": f"# made today\n{MD5}  ./a b.nc\n".encode("utf-16"),
    "SHA256SUMS": f"{'0' * 64}  other\n{SHA256}  bag/data/a b.nc\n",
    "bag/MD5SUMS": f"{MD5} *data\\a b.nc\r\n",
    "bag/manifest-sha256.txt": f"{SHA256} data/a b.nc\r\n",
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_hash_that_a_manifest_disputes_is_withheld_until_the_cause_goes(project, config, name):
    path = project.write("data/bag/data/a b.nc", BAD)
    assert run(config).ok
    project.write(f"data/{name}", MANIFESTS[name])
    for _ in range(2):
        summary = run(config)
        assert (summary.ok, summary.seen, published(project)) == (False, 2, None)
    assert disputed(project) == ["a b.nc"]
    corrupt(path, GOOD)
    assert (run(config).ok, disputed(project), published(project)) == (True, [], SHA256)
    assert run(config).opened == 0


def test_a_silent_change_keeps_the_good_hash_until_it_is_accepted(project, config):
    path = project.write("data/a b.nc", GOOD)
    run(config)
    corrupt(path)
    assert (run(config).ok, published(project)) == (False, SHA256)
    path.chmod(0o600)
    assert not run(config).ok
    assert not rerun(config, "main", "raw").ok
    assert not rerun(config, "main", "index").ok
    assert accept(str(path), project.catalog).findings == 1
    assert (run(config).ok, disputed(project)) == (True, [])
    assert published(project) == hashlib.sha256(BAD).hexdigest()
    corrupt(path, b"good contenv")
    assert not run(config).ok
    path.write_bytes(b"an ordinary edit")
    assert (run(config).ok, disputed(project)) == (True, [])


def test_an_accepted_sidecar_mismatch_can_be_made_to_count_again(project, config):
    path = project.write("data/a b.nc", GOOD)
    project.write("data/a b.nc.md5", "0" * 32)
    assert not run(config).ok
    accept(str(path.parent), project.catalog)
    assert (run(config).ok, published(project), disputed(project)) == (True, SHA256, ["a b.nc"])
    assert verify(load_config(config)).ok
    assert unaccept(str(path), project.catalog) == 1
    assert (run(config).ok, published(project)) == (False, None)


def test_verify_finds_what_a_run_cannot_see_and_the_next_run_agrees(project):
    workflow = {"facets": {"extraction_methods": ["checksum"]}}
    config = project.configure(workflow, {"trust_mtime": True}, workers=1)
    path, gone, edited = (project.write(f"data/{name}", GOOD) for name in ("a b.nc", "c", "d"))
    run(config)
    assert json.loads(project.scanner("verify", "--json").stdout) == []
    corrupt(path)
    assert run(config).ok
    gone.unlink()
    edited.write_text("longer than it was")
    found = json.loads(project.scanner("verify", "scanner.yml", "--json", status=1).stdout)
    assert [(each["check"], each["location"]) for each in found] == [
        ("checksum", str(path)),
        ("unreadable", str(gone)),
    ]
    assert (run(config).ok, published(project)) == (False, SHA256)
    assert not verify(project.catalog, older_than=3600).ok
    corrupt(path, GOOD)
    assert run(config).ok
    assert verify(project.catalog, str(path)).findings == []


def test_verify_keeps_to_its_budget_and_takes_the_longest_unverified_first(project):
    for number in range(5):
        project.write(f"data/{number}", f"content {number}.")
    workflows = {"main": {"facets": {"extraction_methods": ["checksum"]}}}
    source = {"name": "file_system", "path": str(project.folder / "data"), "workflow": "main"}
    run({"catalog": project.catalog, "workflows": workflows, "inputs": [source], "workers": 1})
    results = [verify(project.catalog, max_bytes=20, older_than=3600) for _ in range(4)]
    assert [(each.verified, each.left) for each in results] == [(2, 3), (2, 1), (1, 0), (0, 0)]
    corrupt(project.folder / "data/2", b"content 9.")
    assert [verify(project.catalog, max_bytes=20).ok for _ in range(2)] == [True, False]


def test_an_interrupted_verify_resumes(project, config):
    for number in range(450):
        project.write(f"data/{number}", str(number))
    run(config)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        verify(project.catalog, progress=interrupt)
    resumed = verify(project.catalog)
    assert (resumed.was_resumed, 0 < resumed.verified < 450) == (True, True)
    assert verify(project.catalog).verified == 450


def test_verify_skips_files_on_tape_and_never_passes_with_nothing_to_compare(project, config):
    path = project.write("data/a b.nc", b"\0" * 2_000_000)
    run(config)
    before = path.stat()
    for size in (0, before.st_size):
        os.truncate(path, size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = verify(project.catalog)
    assert (result.offline, result.verified) == (1, 0)
    project.write("other/a")
    project.scanner("scan", "other", "--catalog", "other.db")
    assert "`checksum`" in project.scanner("verify", "--catalog", "other.db", status=1).stderr


def missing(project):
    with Catalog(project.catalog) as catalog:
        return [each.message.split()[2][:-1] for each in catalog.audit(["missing"])]


def test_a_file_that_a_manifest_lists_is_reported_while_it_is_missing(project, config):
    project.write("data/MD5SUMS", "".join(f"{MD5}  {name}\n" for name in ("a", "x/b", "../out")))
    project.write("data/own", GOOD), project.write("data/own.md5", f"{MD5}  old name")
    first = project.write("data/a", GOOD)
    assert run(config).findings == {"missing": 1}
    assert missing(project) == ["x/b"]
    second = project.write("data/x/b", GOOD)
    run(config)
    assert missing(project) == []
    second.unlink(), (project.folder / "data/own").unlink()
    project.write("data/own.md5", MD5)
    assert run(config).opened == 1
    assert missing(project) == ["x/b", "own"]
    first.unlink()
    assert not verify(load_config(config)).ok
    assert missing(project) == ["a", "x/b", "own"]


def test_an_indexers_hash_is_withheld_too_until_the_new_content_is_accepted(project):
    workflow = {"indexers": ["swhid"], "facets": {"extraction_methods": ["checksum"]}}
    path, config = project.write("data/a", GOOD), project.configure(workflow, {"trust_mtime": True})
    run(config)
    corrupt(path)
    assert not verify(load_config(config)).ok
    assert not run(config).ok
    assert project.assets()["a"]["properties"] == {"checksum": SHA256}
    accept(str(path), project.catalog)
    assert run(config).ok
    assert project.assets()["a"]["properties"]["sha1"] == hashlib.sha1(BAD).hexdigest()
