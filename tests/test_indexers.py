"""The indexer stage: each distinct content is read and indexed once."""

import hashlib
import shutil

import pytest

PLUGINS = """
    def note(name, contents):
        with open("calls.log", "a") as log:
            log.write("".join(f"{name} {each.data[:20].decode()}\\n" for each in contents))

    @attrs.define(slots=False)
    class Kind(Indexer):
        reads_head = True

        @hookimpl
        def index(self, contents):
            note("kind", contents)
            return [{"is_text": b"\\0" not in c.data, "head": len(c.data)} for c in contents]

    @attrs.define(slots=False)
    class Words(Indexer):
        scale: int = option("Each word counts as this many.", 1)

        needs = ("kind",)

        @hookimpl
        def tool_version(self):
            if os.environ.get("WORDS") == "missing":
                raise ScannerError("wc is not installed. Run: apt-get install wc")
            return os.environ.get("WORDS", "1")

        @hookimpl
        def wants(self, facts):
            return facts["is_text"]

        @hookimpl
        def index(self, contents):
            note("words", contents)
            return [self.count(each.data) for each in contents]

        def count(self, data):
            if os.path.exists("mended"):
                pass
            elif data == b"crash":
                os.abort()
            elif data == b"exit":
                raise SystemExit(3)
            elif data == b"hang":
                time.sleep(60)
            elif data == b"raise":
                raise ValueError("raised for the batch")
            elif data == b"return":
                return ValueError("returned for one")
            elif data == b"junk":
                return "junk"
            return {"words": len(data.split()) * self.scale}

    @attrs.define(slots=False)
    class Suffix(Indexer):
        @hookimpl
        def variant(self, name):
            if name == "odd.name":
                raise ValueError("an odd name")
            return os.path.splitext(name)[1] or None

        @hookimpl
        def index(self, contents):
            note("suffix", contents)
            return [{"suffix": each.variant} for each in contents]

    @attrs.define(slots=False)
    class Double(Indexer):
        needs = ("words",)

        @hookimpl
        def wants(self, facts):
            return "words" in facts

        @hookimpl
        def index(self, contents):
            return [{"double": each.facts["words"] * 2} for each in contents]

    @attrs.define(slots=False)
    class Loop(Kind):
        needs = ("loop",)

    @attrs.define(slots=False)
    class Spoiler(ExtractionMethod):
        @hookimpl
        def extract(self, asset, facets):
            if not os.path.exists("mended"):
                with open(asset.uri, "w") as file:
                    file.write("now three words")
"""


@pytest.fixture(autouse=True)
def _plugins(project):
    indexers = {name.lower(): name for name in ("Kind", "Words", "Suffix", "Double", "Loop")}
    project.install(PLUGINS, indexers=indexers, extraction_methods={"spoiler": "Spoiler"})


def calls(project):
    """Return what the indexers were given since the last call."""
    log = project.folder / "calls.log"
    lines = sorted(log.read_text().splitlines()) if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


def facet(project, name):
    return {file: body["properties"].get(name) for file, body in project.assets().items()}


def test_a_needed_indexer_is_added_and_decides_what_goes_on(project):
    project.write("data/text", "two words")
    project.write("data/binary", b"\0")
    project.configure({"indexers": ["words"]})
    assert project.run()["indexed"] == 2
    assert calls(project) == ["kind \0", "kind two words", "words two words"]
    assert project.assets()["text"]["properties"] == {
        "sha1": hashlib.sha1(b"two words").hexdigest(),
        "is_text": True,
        "head": 9,
        "words": 2,
    }


def test_copies_are_indexed_once_across_batches_and_workers(project):
    for number in range(600):
        project.write(f"data/{number % 7}/{number}", f"content {number % 150}")
    project.configure({"indexers": ["words"]}, workers=2)
    assert project.run()["indexed"] == 150
    made = calls(project)
    assert len(made) == len(set(made)) == 300
    assert list(facet(project, "words").values()) == [2] * 600


def test_a_second_copy_of_a_tree_indexes_nothing(project):
    project.write("data/one/a", "some text")
    project.configure({"indexers": ["words"]})
    project.run()
    calls(project)
    project.write("data/two/renamed", "some text")
    summary = project.run()
    assert (summary["added"], summary["indexed"], calls(project)) == (1, 0, [])
    assert facet(project, "words") == {"a": 2, "renamed": 2}


def test_a_changed_file_is_indexed_and_an_unchanged_one_is_not_opened(project):
    project.write("data/a", "one")
    project.write("data/b", "stays")
    project.configure({"indexers": ["words"]})
    project.run()
    project.write("data/a", "now three words")
    summary = project.run()
    assert (summary["opened"], summary["indexed"]) == (1, 1)
    assert facet(project, "words") == {"a": 3, "b": 1}


def test_the_part_of_a_name_that_matters_is_in_the_key(project):
    for name in ("a.c", "b.c", "a.py", "bare"):
        project.write(f"data/{name}", "same")
    project.configure({"indexers": ["kind", "suffix"]})
    project.run()
    assert calls(project) == ["kind same", "suffix same", "suffix same"]
    assert facet(project, "suffix") == {"a.c": ".c", "b.c": ".c", "a.py": ".py", "bare": None}


def test_new_options_or_a_new_tool_redo_that_indexer_and_those_that_need_it(project):
    project.write("data/a", "two words")
    project.configure({"indexers": ["double"]})
    project.run()
    calls(project)
    project.configure({"indexers": ["double", {"name": "words", "scale": 10}]})
    project.run()
    assert (calls(project), facet(project, "double")) == (["words two words"], {"a": 40})
    project.environment["WORDS"] = "2"
    project.run()
    assert calls(project) == ["words two words"]


def test_a_change_to_the_rest_of_a_workflow_opens_nothing(project):
    project.write("data/a", "two words")
    project.configure({"indexers": ["words"]})
    project.run()
    project.configure({"indexers": ["words"], "facets": {"templates": {"title": "$words words"}}})
    summary = project.run()
    assert (summary["opened"], summary["indexed"]) == (0, 0)
    assert facet(project, "title") == {"a": "2 words"}


def test_a_content_past_the_limit_is_skipped_with_the_reason_or_read_in_part(project):
    project.write("data/fits", "x" * 10)
    project.write("data/large", "x" * 11)
    limits = [{"name": "kind", "max_size": 4}, {"name": "words", "max_size": 10}]
    project.configure({"indexers": limits})
    project.run()
    assert facet(project, "head") == {"fits": 4, "large": 4}
    assert facet(project, "words") == {"fits": 1, "large": None}
    assert facet(project, "skipped") == {"fits": None, "large": {"words": "larger than 10 bytes"}}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("return", "returned for one"),
        ("raise", "raised for the batch"),
        ("junk", "it returned a str, not a dict"),
        ("exit", "SystemExit: 3"),
        ("crash", "signal 6"),
        ("hang", "2 s"),
    ],
)
def test_a_fault_of_an_indexer_costs_one_content_and_is_tried_again(project, content, why):
    for number in range(8):
        project.write(f"data/{number}.txt", f"good {number}")
    project.write("data/4-bad.txt", content)
    project.write("data/its-copy.txt", content)
    timeout = 2 if content == "hang" else 60
    project.configure({"indexers": ["double", "suffix"]}, timeout=timeout)
    assert project.run(status=1)["failed"] == 2
    failures = project.failures()
    assert sorted((each.uri.rpartition("/")[2], each.step) for each in failures) == [
        ("4-bad.txt", "words"),
        ("its-copy.txt", "words"),
    ]
    assert why in failures[0].reason
    doubles = facet(project, "double")
    assert (doubles.pop("4-bad.txt"), doubles.pop("its-copy.txt")) == (None, None)
    assert list(doubles.values()) == [4] * 8
    assert set(facet(project, "suffix").values()) == {".txt"}

    project.write("mended")
    calls(project)
    project.run()
    assert calls(project) == [f"words {content}"]
    assert (facet(project, "double")["4-bad.txt"], project.failures()) == (2, [])


def test_a_fault_over_a_name_costs_that_asset(project):
    project.write("data/odd.name", "a")
    project.write("data/good.c", "a")
    project.configure({"indexers": ["suffix"]})
    project.run(status=1)
    assert [(each.step, each.reason) for each in project.failures()] == [("suffix", "an odd name")]
    assert facet(project, "suffix") == {"good.c": ".c", "odd.name": None}


def test_facts_of_a_file_that_changes_in_mid_run_are_not_saved_under_its_old_hash(project):
    project.write("data/a", "one")
    project.configure({"indexers": ["words"], "facets": {"extraction_methods": ["spoiler"]}})
    project.run(status=1)
    assert "changed while it was being read" in project.failures()[0].reason
    project.write("mended")
    project.write("data/b", "one")
    project.run()
    assert facet(project, "words") == {"a": 3, "b": 1}


def test_files_of_a_listing_are_indexed_and_a_missing_one_fails_alone(project):
    there = project.write("data/a", "two words")
    project.write("list.txt", f"{there}\n{there}.gone\n")
    project.configure({"indexers": ["words"]}, {"name": "text_file", "path": "list.txt"})
    assert project.run(status=1)["failed"] == 1
    assert facet(project, "words") == {"a": 2, "a.gone": None}


def test_a_rerun_from_the_index_works_with_the_source_gone(project):
    project.write("data/a", "two words")
    project.configure({"indexers": ["words"]})
    project.run()
    shutil.rmtree(project.folder / "data")
    project.configure({"indexers": ["words"], "facets": {"templates": {"title": "$words words"}}})
    summary = project.summary("rerun", "scanner.yml", "main", "--from", "index")
    assert (summary["opened"], facet(project, "title")) == (0, {"a": "2 words"})


def test_a_rerun_from_the_index_keeps_the_record_when_it_lacks_a_result(project):
    project.write("data/a.c", "two words")
    project.configure({"indexers": ["words"]})
    project.run()
    project.configure({"indexers": ["words", "suffix"]})
    done = project.scanner("rerun", "scanner.yml", "main", "--from", "index", status=1)
    assert "suffix" in done.stderr
    assert facet(project, "words") == {"a.c": 2}


def test_a_rerun_from_raw_indexes_each_content_once_more(project):
    for number in range(250):
        project.write(f"data/{number}", "two words")
    project.configure({"indexers": ["words"]})
    project.run()
    calls(project)
    assert project.summary("rerun", "scanner.yml", "main", "--from", "raw")["indexed"] == 1
    assert calls(project) == ["kind two words", "words two words"]


def test_a_missing_program_is_reported_before_any_work(project):
    project.write("data/a", "text")
    project.configure({"indexers": ["words", "double"]})
    project.environment["WORDS"] = "missing"
    assert project.scanner("run", "scanner.yml", status=2).stderr.count("apt-get install wc") == 1
    assert not project.catalog.exists()


def test_indexers_that_need_each_other_are_refused(project):
    project.configure({"indexers": ["loop"]})
    assert "loop -> loop" in project.scanner("run", "scanner.yml", status=2).stderr
