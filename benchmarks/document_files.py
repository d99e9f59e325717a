"""Writes documents of made-up words. As a program, it fills a folder with PDF and Office files."""

import random
import sys
from itertools import accumulate
from pathlib import Path

_chance = random.Random(0)
_SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]
WORDS = list(dict.fromkeys("".join(_chance.choices(_SYLLABLES, k=3)) for _ in range(60_000)))
"""The most common first. Their frequencies follow Zipf's law."""
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
NEEDLE = "glaciology"
"""It is in every tenth document."""


def lines(number, count):
    """Return the lines of one document, each of ten words."""
    words = random.Random(number).choices(WORDS, cum_weights=_WEIGHTS, k=10 * count)
    if number % 10 == 0:
        words[len(words) // 2] = NEEDLE
    return [" ".join(words[at : at + 10]) for at in range(0, len(words), 10)]


def pdf(path, text):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(path)
    for at in range(0, len(text), 50):
        page = canvas.beginText(50, 800)
        page.textLines(text[at : at + 50])
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()


def docx(path, text):
    from docx import Document

    document = Document()
    for at in range(0, len(text), 10):
        document.add_paragraph(" ".join(text[at : at + 10]))
    document.save(path)


def xlsx(path, text):
    from xlsxwriter import Workbook

    with Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(text):
            sheet.write_row(row, 0, line.split())


def pptx(path, text):
    from pptx import Presentation

    show = Presentation()
    for at in range(0, len(text), 20):
        slide = show.slides.add_slide(show.slide_layouts[1])
        slide.placeholders[1].text = "\n".join(text[at : at + 20])
    show.save(path)


if __name__ == "__main__":
    for number in range(600):
        write = (pdf, docx, xlsx, pptx)[number // 150]
        write(str(Path(sys.argv[1], f"{number}.{write.__name__}")), lines(number, 200))
