"""All indexers on 600 mixed files, beside ScanCode finding licences and file types."""

import json
import shutil
import subprocess

from code_samples import sample, scan, scancode_command
from harness import folder, side_by_side, timed, verdict

COUNT = 600


def first_scan(tree, count):
    timing, summary = scan(tree, folder("code-speed") / "scanner.db", "--workers", 2)
    assert (summary["added"], summary["indexed"], summary["failed"]) == (count, count, 0), summary
    return timing


def peer_scan(tree):
    output = folder("code-speed-peer") / "scancode.json"
    timing = timed(scancode_command(tree, output))
    assert sum(each["type"] == "file" for each in json.loads(output.read_text())["files"]) == COUNT
    return timing


def second_time(tree):
    """Show that a copy of a tree indexes nothing, and a second revision only its new blobs."""
    work = folder("code-again")
    catalog, copy = work / "scanner.db", shutil.copytree(tree, work / "copy")

    def git(*arguments):
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=copy, check=True, capture_output=True)

    def show(label, location, indexed):
        timing, summary = scan(location, catalog)
        assert summary["indexed"] == indexed, summary
        print(f"  {label:44}{timing}  {summary['added']} added, {indexed} indexed")

    print("\nContents that were seen before")
    show("the tree", tree, COUNT)
    show("a copy of it", copy, 0)
    git("init")
    git("add", "--all", "--force")
    git("commit", "--message", "First")
    git("tag", "first")
    for file in sorted(copy.glob("include/*/*"))[:10]:
        file.write_bytes(file.read_bytes() + b"/* Edited. */\n")
    git("commit", "--all", "--message", "Second")
    show("a revision with the same files", f"git+file://{copy}/@first", 0)
    show("the next revision, with 10 edited", f"git+file://{copy}", 10)


if __name__ == "__main__":
    tree = sample(COUNT, seed=1)
    [ours] = side_by_side(f"{COUNT} files", {"scanner": lambda: first_scan(tree, COUNT)}).values()
    # Once only, as it takes minutes.
    theirs = peer_scan(tree)
    print(f"  {'scancode 32.5 --license --info -n 2':44}{theirs}")
    verdict("times faster", theirs.seconds / ours.seconds, least=100)
    second_time(tree)
