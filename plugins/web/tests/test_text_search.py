"""Ranked text search through the server."""

import pytest


def test_pages_are_ranked_and_have_snippets(project, serve):
    pytest.importorskip("scanner_documents")
    for count in range(1, 31):
        project.write(f"data/{count}.txt", "<b>Zürich " * count + "<b>lake " * (30 - count))
    project.configure({"indexers": ["documents"]})
    project.run()
    with serve(project.folder, "scanner.yml") as server:
        first = server.get("api/search?text=zurich").json()
        second = server.get("api/search", params={"text": "zurich", "after": first["next"]}).json()
    snippets = [record["snippet"] for record in first["records"] + second["records"]]
    assert [each["filename"] for each in snippets] == [f"{n}.txt" for n in range(30, 0, -1)]
    assert (snippets[-1]["parts"][:2], snippets[-1]["page"]) == (["<b>", "Zürich"], None)
