"""Times a scan and first search of documents beside Recoll, and ranked queries as a catalog grows.

Recoll comes from Debian: apt install recollcmd poppler-utils python3-lxml
"""

import re
import resource
import statistics
import subprocess
from functools import partial
from pathlib import Path

import document_files
from document_files import NEEDLE, WORDS, lines
from harness import REPEATS, SCANNER, Timing, folder, peer, prepared, side_by_side, timed, verdict
from serving import served

QUERIES = {
    "a rare word": WORDS[20_000],
    "a word in 1% of them": WORDS[1_800],
    "a word in 10% of them": NEEDLE,
    "a word in nearly all": WORDS[0],
    "two words": f"{WORDS[100]} {WORDS[200]}",
    "a phrase": f"%22{WORDS[30]} {WORDS[40]}%22",
}


def beside_recoll():
    python = (
        peer("office-writers", "python-docx", "python-pptx", "reportlab", "xlsxwriter") / "python"
    )
    tree = prepared("documents-600", lambda path: timed([python, document_files.__file__, path]))
    expected = sorted(path.name for path in tree.iterdir() if int(path.stem) % 10 == 0)
    processor_seconds = {}

    def measured(name, work, *commands):
        before = _processor_seconds()
        timings = [timed(command, cwd=work, stdout=work / "out.txt") for command in commands]
        processor_seconds.setdefault(name, []).append(_processor_seconds() - before)
        return Timing(sum(t.seconds for t in timings), max(t.megabytes for t in timings))

    def check(listing):
        assert sorted(Path(line).name for line in listing.split()) == expected

    def scanner():
        work, search = folder("documents"), [SCANNER, "search", "--text", NEEDLE, "--paths"]
        timing = measured("Scanner", work, [SCANNER, "scan", "-q", tree], search)
        check((work / "out.txt").read_text())
        return timing

    def recoll():
        (work := folder("recoll")).joinpath("recoll.conf").write_text(f"topdirs = {tree}\n")
        timing = measured("Recoll", work, ["recollindex", "-c", work])
        check(subprocess.check_output(["recollq", "-c", work, "-b", NEEDLE], text=True))
        return timing

    runs = {"scanner scan, and the first search": scanner, "recollindex": recoll}
    ours, theirs = side_by_side("600 PDF and Office files of 2,000 words", runs).values()
    for name, seconds in processor_seconds.items():
        print(f"  {name + ', processor time':44}{statistics.median(seconds):8.3f} s")
    verdict("times faster", theirs.seconds / ours.seconds, least=3)


def growth():
    def scan(work, count):
        for number in range(count):
            (subfolder := work / "data" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
            (subfolder / f"{number}.txt").write_text("\n".join(lines(number, 20)))
        for command in (["scan", "-q", "data"], ["search", "--text", NEEDLE]):
            before, timing = _processor_seconds(), timed([SCANNER, *command], cwd=work)
            used = _processor_seconds() - before
            print(f"  {count:7,} documents, {command[0]:6}{timing}, {used:.1f} s of processor")
            verdict("megabytes", timing.megabytes, most=400)

    print("\nRanked queries on 10,000 and 100,000 text files of 200 words")
    small, large = (
        prepared(f"documents-text-{count}", partial(scan, count=count)) / "scanner.db"
        for count in (10_000, 100_000)
    )
    with served("--catalog", small) as first, served("--catalog", large) as second:
        # Files with names such as 1990.txt form series, so there are fewer items than files.
        assert 9_900 < second(f"/api/search?text={NEEDLE}")[1]["total"] <= 10_000
        for name, text in QUERIES.items():
            # The server caches a query by its spelling, so other capitals make it a new one.
            new = [text[:at].upper() + text[at:] for at in range(1, len(text) + 1)]
            new = [each for each in dict.fromkeys(new) if each != text]
            for kind, texts in ("new", new), ("repeated", [text] * (4 * REPEATS + 1)):
                urls = [f"/api/search?text={each.replace(' ', '+')}" for each in texts]
                pairs = [(first(url)[0], second(url)[0]) for url in urls]
                assert "snippet" in first(urls[0])[1]["records"][0]
                few, many = map(statistics.median, zip(*pairs, strict=True))
                label = f"{f'{name}, {kind}':34}{few * 1000:6.1f} ms {many * 1000:6.1f} ms, growth"
                verdict(label, many / few, most=3)
        verdict("megabytes of the larger server", max(_peaks_of_children()), most=400)


def _processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peaks_of_children():
    for pid in Path("/proc/thread-self/children").read_text().split():
        yield int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


if __name__ == "__main__":
    beside_recoll()
    growth()
