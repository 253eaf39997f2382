"""The JSON routes, through a real server."""

import pytest

from vault.entries.change import Author
from vault.learn.capture.turns import Turn
from vault.web.server import Panel

SECRET = "sk-proj-" + "a1B2c3D4" * 6


def listed(client, **query):
    return [entry["text"] for entry in client.get("/api/entries", params=query).json()["entries"]]


def test_entries_are_filtered_ordered_and_paged(client, vault):
    vault.add("Port one", importance=2, tags=["ops"])
    vault.add("Port two", importance=9)
    vault.add("Port three", file="projects/shop", importance=1, pinned=True)
    vault.add("Port four", file="ARCHIVE")
    with vault.change(Author("learn", "auto")) as draft:
        draft.add("Port five", "USER")

    assert listed(client, order="file") == ["Port five", "Port one", "Port two", "Port three"]
    assert listed(client, order="importance", offset=0, limit=2) == ["Port three", "Port two"]
    assert listed(client, order="importance", offset=3) == ["Port one"]
    assert client.get("/api/entries", params={"limit": 1, "archived": True}).json()["total"] == 5
    for query in ("", "port"):
        assert listed(client, q=query, tag="OPS") == ["Port one"]
        assert listed(client, q=query, owner="auto") == ["Port five"]
        assert listed(client, q=query, file="projects/shop") == ["Port three"]
        assert listed(client, q=query, file="ARCHIVE") == ["Port four"]


def test_a_search_for_an_id_finds_its_entry(client, vault):
    entry = vault.add("Owns a canoe", file="ARCHIVE")

    assert listed(client, q=f" {entry.id} ") == ["Owns a canoe"]


def test_a_write_names_the_change_that_undoes_it_and_none_if_it_changed_nothing(client, vault):
    added = client.post("/api/entries", json={"text": "Bins go out Tuesday"}).json()
    again = client.post("/api/entries", json={"text": "Bins go out Tuesday"}).json()

    assert again["change"] is None
    assert client.post(f"/api/history/{added['change']}/undo").is_success
    assert vault.entries() == []
    assert [change["source"] for change in client.get("/api/history").json()] == ["panel", "panel"]


def test_a_stale_update_or_deletion_is_a_conflict_and_changes_nothing(client, vault):
    entry = vault.add("Port 81")

    for method, body in (("PATCH", {"text": "Port 82"}), ("DELETE", {})):
        answer = client.request(method, f"/api/entries/{entry.id}", json={**body, "expect": "Port 80"})
        assert answer.status_code == 409
    assert vault.entries() == [entry]


@pytest.mark.parametrize(
    ("request_line", "body", "status", "cause"),
    [
        ("POST /api/entries", b"{", 400, "truncated"),
        ("POST /api/entries", b"[]", 400, "object"),
        ("POST /api/entries", b'{"text": "\xff"}', 400, "Bad request"),
        ("POST /api/entries", b'{"text": "\\ud800"}', 400, "Bad request"),
        pytest.param("POST /api/entries", b'{"text":' + b"[" * 100_000, 400, "Bad request", id="deep"),
        ("POST /api/entries", b'{"text": 7}', 400, "text"),
        ("POST /api/entries", b'{"text": " "}', 400, "empty"),
        ("POST /api/entries", b'{"text": "a", "importance": 11}', 400, "<= 10"),
        ("POST /api/entries", b'{"text": "a", "importnace": 3}', 400, "importnace"),
        ("POST /api/entries", b'{"text": "a", "file": "../outside"}', 400, "no memory file"),
        ("GET /api/entries?limit=-1", b"", 400, "limit"),
        ("GET /api/entries/nothing", b"", 404, "no entry"),
        ("GET /api/opener?project=nothing", b"", 404, "no project"),
        (f"POST /api/history/{10**30}/undo", b"", 400, "id"),
        ("POST /api/history/0/undo", b"", 404, "no change"),
        ("POST /api/reviews/9/accept", b"", 404, "not waiting"),
        ("DELETE /api/skills/nothing", b"", 404, "no skill"),
        ("POST /api/entries", b'{"text": "a", "until": "soon"}', 400, "YYYY-MM-DD"),
        ("POST /api/entries", b'{"text": "a", "workspace": "."}', 400, "full path"),
        ("POST /api/entries", b'{"text": "a", "workspace": "~/nowhere"}', 400, "no folder"),
        ("POST /api/entries", b'{"text": "a", "workspace": "~\\u0000"}', 400, "no folder"),
        ("GET /api/projects/for?workspace=~", b"", 400, "no project"),
        ("DELETE /api/selection", b'{"ids": ["nothing"]}', 404, "no entry"),
        ("GET /api/history?until=May", b"", 400, "YYYY-MM-DD"),
        ("POST /api/sync", b"", 400, "not synced"),
        ("PUT /api/entries", b"", 405, "Not Allowed"),
    ],
)
def test_a_bad_request_gets_its_cause(client, vault, request_line, body, status, cause):
    answer = client.request(*request_line.split(), content=body)

    assert answer.status_code == status
    assert cause in answer.json()["error"]
    assert vault.entries() == []


def test_a_secret_is_shown_to_its_owner_but_masked_in_what_the_agent_sees(client, vault, folder):
    (folder / "MEMORY.md").write_text(f"The staging key is {SECRET}")

    opener = client.get("/api/opener").json()["text"]
    recalled = client.post("/api/why", json={"message": "what is the staging key?"}).json()["text"]

    assert SECRET in listed(client)[0]
    for block in (opener, recalled):
        assert "The staging key is" in block
        assert SECRET not in block
    assert (vault.entries()[0].hits, vault.entries()[0].last_used) == (0, 0)


def test_the_opener_holds_a_projects_notes_only_for_that_project(client, vault, folder, tmp_path):
    vault.add("Use pnpm", workspace=tmp_path / "shop")
    vault.add("Use cargo", workspace=vault.workspace)
    (folder / "projects/blog.md").write_text("Use hugo")

    def tools(project):
        text = client.get("/api/opener", params={"project": project}).json()["text"]
        return [tool for tool in ("pnpm", "cargo", "hugo") if tool in text]

    assert [tools(""), tools("projects/shop"), tools("projects/blog")] == [[], ["pnpm"], ["hugo"]]


def test_the_opener_says_what_it_left_out(client, folder):
    (folder / "MEMORY.md").write_text("\n§\n".join(f"Shelf {n} " + "x" * 99 for n in range(200)), "utf-8")

    opener = client.get("/api/opener", params={"limit": 5}).json()

    assert opener["included"] + opener["left_out_count"] == 200
    assert len(opener["left_out"]) == 5
    assert opener["used"] == len(opener["text"]) <= opener["budget"]


def test_consolidation_runs_on_request(client, folder):
    (folder / "MEMORY.md").write_text("Owns a canoe\n§\nOwns a canoe", "utf-8")

    report = client.post("/api/consolidate").json()

    assert "1 for review" in report["summary"]
    assert len(client.get("/api/reviews").json()) == 1


def test_a_consolidation_that_is_asked_for_is_not_stopped_by_the_budget(llm, open_vault, monkeypatch, client):
    monkeypatch.setenv("MEMVAULT_DAILY_TOKENS", "1")
    vault = open_vault()
    vault.add("Staging listens on port 3080")
    vault.add("Staging listens on port 3081")
    llm.default = lambda _: {"verdicts": [{"pair": 1, "verdict": "distinct"}]}

    with Panel(vault) as panel:
        headers = {"Authorization": f"Bearer {panel.token}"}
        report = client.post(f"http://127.0.0.1:{panel.port}/api/consolidate", headers=headers).json()

    assert (report["judged"], report["problems"]) == (1, [])


def test_erasing_a_session_that_is_gone_spares_one_with_a_longer_name(client, vault):
    vault.sessions.add([Turn(session="s10", time=1, user="Book the ferry")])

    assert client.request("DELETE", "/api/sessions", json={"session": "s1"}).status_code == 404
    assert vault.sessions.count() == 1


def test_a_removed_skill_reads_well_in_the_history_and_comes_back(client, vault):
    with vault.change(Author("learn", "auto")) as draft:
        vault.skills.put(draft, {"name": "learned-deploy", "description": "Deploy", "content": "Run `make`"})
    assert client.get("/api/skills").json()[0]["html"] == "<p>Run <code>make</code></p>\n"

    change = client.delete("/api/skills/learned-deploy").json()["change"]

    assert client.get("/api/history").json()[0]["edits"][0]["diff"] == [
        ["removed", "learned-deploy\nDeploy\nRun `make`"]
    ]
    client.post(f"/api/history/{change}/undo")
    assert [skill.name for skill in vault.skills.list()] == ["learned-deploy"]


def test_past_sessions_are_listed_searched_and_read(client, vault):
    said = [("a/1", "Book the ferry"), ("a/1", "And a cabin"), ("b", "Fix the build")]
    vault.sessions.add(Turn(session=name, time=time, user=text) for time, (name, text) in enumerate(said, 1))

    assert [(s["session"], s["turns"]) for s in client.get("/api/sessions").json()] == [("b", 1), ("a/1", 2)]
    assert client.get("/api/sessions/search?q=ferry").json()[0]["excerpt"] == "Book the ferry"
    assert len(client.get("/api/sessions/turns?session=a/1").json()) == 2


def test_looking_at_a_folder_that_is_not_there_does_not_create_it(open_vault, tmp_path, client):
    with Panel(open_vault(tmp_path / "later")) as panel:
        for path in ("stats", "entries", "opener", "history", "reviews", "skills", "sessions"):
            headers = {"Authorization": f"Bearer {panel.token}"}
            assert client.get(f"http://127.0.0.1:{panel.port}/api/{path}", headers=headers).is_success

    assert not (tmp_path / "later").exists()


def test_a_hand_off_goes_to_the_project_that_is_named_and_never_to_the_servers(client, vault, tmp_path):
    (tmp_path / "served").mkdir()
    vault.workspace = str(tmp_path / "served")
    vault.add("Uses Python", workspace=tmp_path / "shop")
    entry, kind = vault.add("Refunds are half done"), {"kind": "hand-off"}

    changed = client.patch(f"/api/entries/{entry.id}", json=kind)
    added = client.post("/api/entries", json={"text": "Tax is half done", **kind})

    assert [answer.status_code for answer in (changed, added)] == [400, 400]
    assert vault.entries(hand_offs=True) == vault.entries()
    client.patch(f"/api/entries/{entry.id}", json={"file": "projects/shop", **kind})
    assert vault.get(entry.id).file == "work/shop"
