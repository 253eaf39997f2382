"""What becomes of a file's headings, order, front matter and bytes."""

import pytest

from tests.projects.repositories import clone, repository
from tests.sync.helpers import edit, files_of, git, read, sync_both, texts, write
from vault.entries.change import Author
from vault.importers.merge import merge
from vault.importers.sources import read_sources

OUTLINE = """\
# Rules

## Never

- Force-push to main
- Deploy on Fridays

## Food

- Likes olives
  - Green ones most
- Dislikes celery
"""
either_way = pytest.mark.parametrize("swapped", [False, True])


def start_with(laptop, desktop, text, file="MEMORY.md"):
    write(laptop, text, file)
    sync_both(laptop, desktop)


def headings(vault):
    return {entry.text: entry.heading for entry in vault.entries()}


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbfOne\r\n\r\n\xc2\xa7\r\n\r\nTwo  ",
        "\ufeff一\n§\n二\n".encode("utf-16-le"),
        b"<!-- mine -->\n" + OUTLINE.replace("- ", "* ").encode(),
    ],
)
def test_a_file_arrives_byte_for_byte(laptop, desktop, data):
    (laptop.folder / "MEMORY.md").write_bytes(data)

    sync_both(laptop, desktop)

    assert (desktop.folder / "MEMORY.md").read_bytes() == data
    assert desktop.entries() == laptop.entries()


@either_way
@pytest.mark.parametrize(
    ("here", "there", "also"),
    [
        (("## Never", "## Avoid"), ("- Deploy on Fridays\n", "- Deploy on Fridays\n- Skip review\n"), None),
        (
            ("## Never", "## Avoid"),
            ("## Never\n\n", "## Never\n\n- Skip review\n"),
            ("## Avoid\n\n", "## Avoid\n\n- Skip review\n"),
        ),
        (("## Never", "## Avoid"), ("## Food", "## Meals"), None),
        (("# Rules\n", "# Rules\n\n<!-- Ask first -->\n"), ("Likes olives", "Loves olives"), None),
        (("- Force-push to main\n", ""), ("Fridays", "Fridays or Sundays"), None),
        (("celery\n", "celery\n\n## Pets\n\n- Has a cat\n"), ("celery\n", "celery\n- Likes rye\n"), None),
    ],
)
def test_changes_to_different_lines_of_an_outline_give_the_file_with_both(
    laptop, desktop, here, there, also, swapped
):
    start_with(laptop, desktop, OUTLINE)
    edit(laptop, *here)
    edit(desktop, *there)

    sync_both(*((desktop, laptop) if swapped else (laptop, desktop)))

    assert read(laptop) == OUTLINE.replace(*here).replace(*(also or there))
    assert not [review for review in laptop.reviews() + desktop.reviews() if review.source == "sync"]


def test_adds_on_both_sides_of_an_outline_share_one_new_heading(laptop, desktop):
    start_with(laptop, desktop, OUTLINE)
    laptop.add("From the laptop")
    desktop.add("From the desktop")

    sync_both(laptop, desktop)

    assert read(laptop) == OUTLINE + "\n## Other notes\n\n- From the laptop\n- From the desktop\n"


@either_way
def test_a_bullet_keeps_its_heading_when_the_other_side_deletes_that(laptop, desktop, swapped):
    start_with(laptop, desktop, OUTLINE)
    write(laptop, OUTLINE.partition("\n## Food")[0])
    edit(desktop, "celery\n", "celery\n- Eats peanuts\n")

    sync_both(*((desktop, laptop) if swapped else (laptop, desktop)))

    assert headings(laptop) == {
        "Force-push to main": "Rules > Never",
        "Deploy on Fridays": "Rules > Never",
        "Eats peanuts": "Rules > Food",
    }


def test_the_same_bullet_under_two_headings_is_two_entries(laptop, desktop):
    write(laptop, "## Allergic to\n\n- peanuts\n")
    write(desktop, "## Sam likes\n\n- peanuts\n")

    sync_both(laptop, desktop)

    assert read(laptop) == "## Allergic to\n\n- peanuts\n\n## Sam likes\n\n- peanuts\n"


@either_way
def test_an_outline_joins_a_file_of_separators(laptop, desktop, swapped):
    write(laptop, OUTLINE)
    write(desktop, "One line\n§\nTwo\n\nparagraphs\n")
    before = headings(laptop)

    sync_both(*((desktop, laptop) if swapped else (laptop, desktop)))

    assert set(texts(desktop)) == {*before, "One line", "Two\n\nparagraphs"}
    assert before.items() <= headings(desktop).items()


@either_way
def test_a_new_order_and_an_insertion_combine(laptop, desktop, swapped):
    start_with(laptop, desktop, "Apples\n§\nBoats\n§\nClouds\n")
    write(laptop, "Clouds\n§\nApples\n§\nBoats\n")
    write(desktop, "Apples\n§\nInserted\n§\nBoats\n§\nClouds\n")

    sync_both(*((desktop, laptop) if swapped else (laptop, desktop)))

    assert read(desktop) == "Clouds\n§\nApples\n§\nInserted\n§\nBoats\n"


def test_twins_that_a_person_typed_stay(laptop, desktop):
    write(laptop, "Same\n§\nSame\n")
    desktop.add("Other")

    sync_both(laptop, desktop)

    assert texts(desktop) == ["Same", "Same", "Other"]


def test_front_matter_merges_key_by_key(laptop, desktop):
    shop = "projects/shop.md"
    start_with(laptop, desktop, "---\nworkspace: ~/shop\nowner: me\n---\nUses pnpm\n", shop)
    edit(laptop, "~/shop", "~/code/shop", shop)
    edit(desktop, "owner: me\n", "owner: us\nstage: beta\n", shop)

    sync_both(laptop, desktop)

    assert read(laptop, shop) == "---\nworkspace: ~/code/shop\nowner: us\nstage: beta\n---\nUses pnpm\n"


def test_files_that_each_machine_made_for_one_repository_become_one(laptop, desktop):
    write(
        laptop,
        "---\nworkspace: ~/a/shop\nrepository: example.com/acme/shop\n---\nUses pnpm\n",
        "projects/shop.md",
    )
    write(
        desktop,
        "---\nworkspace: ~/b/shop\nrepository: example.com/Acme/shop\n---\nCI is slow\n",
        "projects/shop.md",
    )

    sync_both(laptop, desktop)

    assert list(laptop.projects()) == ["projects/shop"]
    assert texts(laptop, "projects/shop") == ["Uses pnpm", "CI is slow"]


@pytest.mark.parametrize("name", ["api", "API"])
def test_two_projects_with_one_name_stay_apart(laptop, desktop, home, name):
    work, own = home / "work" / "api", home / "own" / name
    for vault, folder in ((laptop, work), (desktop, own)):
        folder.mkdir(parents=True)
        vault.add("Run the linter first", workspace=folder)
        vault.add(f"Belongs to {folder.parent.name}", workspace=folder)

    sync_both(laptop, desktop)

    assert set(laptop.projects()) == {"projects/api", f"projects/{name}-2"}
    for vault in (laptop, desktop):
        for folder in (work, own):
            found = filter(vault.scope(vault.situation(workspace=folder)), vault.entries())
            assert [entry.text for entry in found] == [
                "Run the linter first",
                f"Belongs to {folder.parent.name}",
            ]


def hand_off(vault, text, folder):
    with vault.change(Author("learn", "auto"), upkeep=True) as draft:
        draft.add(text, draft.work_file(str(folder)))


def in_project(vault, folder):
    scope = vault.scope(vault.situation(workspace=folder))
    return sorted(entry.text for entry in vault.entries(hand_offs=True) if scope(entry))


@pytest.mark.parametrize("is_file_deleted", [False, True])
def test_history_and_hand_offs_follow_a_project_that_is_renamed(laptop, desktop, home, is_file_deleted):
    work, own = home / "work" / "api", home / "own" / "api"
    laptop.add("Run the linter first", workspace=work)
    desktop.forget(desktop.add("Run the linter first", workspace=own).id)
    deletion = desktop.newest_change()
    hand_off(laptop, "Still to do: refunds", work)
    if is_file_deleted:
        desktop.path("projects/api").unlink()
    else:
        hand_off(desktop, "Still to do: the logo", own)
    sync_both(laptop, desktop)

    desktop.undo(deletion)

    sync_both(desktop, laptop)
    assert in_project(laptop, work) == ["Run the linter first", "Still to do: refunds"]
    assert in_project(laptop, own) == [
        "Run the linter first",
        *["Still to do: the logo"] * (not is_file_deleted),
    ]


def test_a_project_that_has_only_hand_offs_travels(laptop, desktop, home):
    hand_off(laptop, "Still to do: refunds", home / "shop")

    sync_both(laptop, desktop)

    assert in_project(desktop, home / "shop") == ["Still to do: refunds"]


def test_one_project_under_two_spellings_becomes_one_file(laptop, desktop):
    for vault, name in ((laptop, "shop"), (desktop, "Shop")):
        write(vault, f"---\nrepository: example.com/acme/shop\n---\nIn {name}\n", f"projects/{name}.md")

    sync_both(laptop, desktop)

    assert [path.name for path in (desktop.folder / "projects").iterdir()] == ["shop.md"]
    assert texts(laptop, "projects/shop") == ["In shop", "In Shop"]


@pytest.mark.parametrize(
    "remotes", [("git@a.example:client/site", ""), ("alice@a.example:site", "bob@a.example:site")]
)
def test_two_machines_repositories_from_one_template_share_no_notes(
    laptop, desktop, tmp_path, monkeypatch, remotes
):
    template = repository(tmp_path / "template")
    sites = {}
    for vault, url in zip((laptop, desktop), remotes, strict=True):
        monkeypatch.setenv("HOME", str(home := tmp_path / f"home-{vault.folder.name}"))
        vault.add(f"From {vault.folder.name}", workspace=(site := clone(template, home / "site")))
        sites[vault] = site
        if url:
            git(site, "remote", "add", "origin", url)
            vault.add(f"Again from {vault.folder.name}", workspace=site)

    sync_both(laptop, desktop)

    for vault, site in sites.items():
        monkeypatch.setenv("HOME", str(site.parent))
        assert {text.split()[-1] for text in in_project(vault, site)} == {vault.folder.name}


def test_two_clones_that_each_get_a_remote_of_their_own_part(laptop, desktop):
    site = "projects/site.md"
    start_with(laptop, desktop, "---\nrepository: a.example/kim/template\n---\nUses Hugo\n", site)
    for vault, client in ((laptop, "acme"), (desktop, "bolt")):
        edit(vault, "repository:", f"repository: a.example/{client}/site\nformerly:", site)
        vault.add(f"For {client}", file="projects/site")

    sync_both(laptop, desktop)

    assert texts(laptop, "projects/site") == ["Uses Hugo", "For acme"]
    assert texts(laptop, "projects/site-2") == ["For bolt"]


def test_a_deleted_project_file_goes_unless_the_other_side_added_to_it(laptop, desktop):
    for name in ("gone", "kept"):
        start_with(
            laptop, desktop, f"---\nworkspace: ~/{name}\n---\nOld note on {name}\n", f"projects/{name}.md"
        )
    for name in ("gone", "kept"):
        (laptop.folder / "projects" / f"{name}.md").unlink()
    desktop.add("A new note", file="projects/kept")

    sync_both(laptop, desktop)

    assert "projects/gone.md" not in files_of(desktop)
    assert read(laptop, "projects/kept.md") == "---\nworkspace: ~/kept\n---\nA new note\n"


def test_what_hermes_has_no_room_for_goes_to_the_overflow(laptop, joined, tmp_path):
    server = joined("hermes/memories")
    (tmp_path / "hermes" / "config.yaml").write_text("memory:\n  memory_char_limit: 200\n")
    server.add("Written beside Hermes")
    notes = [f"Note {number} takes up a fair amount of room" for number in range(10)]
    write(laptop, "\r\n\r\n§\r\n\r\n".join(notes))

    sync_both(laptop, server)

    assert set(texts(server)) == {*notes, "Written beside Hermes"}
    assert len(read(server)) <= 170
    assert read(server).strip() == "\n§\n".join(e.text for e in server.entries() if e.file == "MEMORY")
    assert not server.sync.run().files_came + laptop.sync.run().files_went


def test_a_save_in_the_middle_of_a_merge_stands(laptop, desktop, monkeypatch):
    from vault.sync import incoming

    start_with(laptop, desktop, "First\n")
    laptop.add("From the laptop")
    laptop.sync.run()
    merge_entries, saves = incoming.merge_entries, ["First\n§\nSaved meanwhile\n"]

    def merge_and_save(*arguments):
        result = merge_entries(*arguments)
        if saves:
            write(desktop, saves.pop())
        return result

    monkeypatch.setattr(incoming, "merge_entries", merge_and_save)
    sync_both(desktop, laptop)

    assert texts(laptop) == ["First", "From the laptop", "Saved meanwhile"]


@pytest.mark.parametrize("renamed_on", [0, 1])
@pytest.mark.parametrize("second_folder", ["code/api", "src/backend"])
def test_notes_stay_on_both_machines_when_one_follows_a_renamed_remote(
    laptop, desktop, tmp_path, monkeypatch, renamed_on, second_folder
):
    old, vaults, folders = "git@a.example:acme/api", (laptop, desktop), ("code/api", second_folder)

    def at(number):
        monkeypatch.setenv("HOME", str(home := tmp_path / f"home-{number}"))
        return vaults[number], home / folders[number]

    def add(number, text):
        vault, where = at(number)
        vault.add(text, workspace=where)
        sync_both(vault, vaults[1 - number])

    clone(repository(at(0)[1], old), at(1)[1], old)
    add(0, "Uses Postgres")
    add(1, "Needs TZ=UTC")
    git(at(renamed_on)[1], "remote", "set-url", "origin", "git@a.example:acme-corp/backend")
    add(renamed_on, "Is rate limited")
    add(1 - renamed_on, "Has a v2")

    assert read(laptop, "projects/api.md") == (
        "---\nworkspace: ~/code/api\nrepository: a.example/acme-corp/backend\nformerly: a.example/acme/api\n---\n"
        "Uses Postgres\n§\nNeeds TZ=UTC\n§\nIs rate limited\n§\nHas a v2\n"
    )
    for vault, where in map(at, (0, 1)):
        assert vault.projects_in_reach(vault.situation(workspace=where)) == ["projects/api"]


@pytest.mark.parametrize("formatted_first", [True, False])
def test_formatting_on_one_machine_gives_way_to_changes_on_the_other(laptop, desktop, formatted_first):
    write(laptop, "# Likes\n\n* Green tea in the morning\n* Long walks by the sea\n* Short answers\n* Figs\n")
    sync_both(laptop, desktop)
    write(
        desktop,
        "# Likes\n\n- Green tea in\n  the morning\n- Long walks by\n  the sea\n- Short answers\n- Figs\n",
    )
    write(laptop, "# Likes\n\n* Black tea in the morning\n* Short, plain answers\n* Figs\n")

    sync_both(*((desktop, laptop) if formatted_first else (laptop, desktop)))

    assert texts(laptop) == ["Black tea in the morning", "Short, plain answers", "Figs"]
    assert laptop.reviews() == desktop.reviews() == []


def test_an_import_on_a_new_machine_leaves_out_what_another_has_edited_or_forgotten(laptop, joined, tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Rules\n- Use pnpm\n- Test first\n- Squash merges\n")
    reworded, forgotten, kept = merge(laptop, read_sources(laptop, [notes])).added
    laptop.update(reworded.id, "Use pnpm 9")
    laptop.forget(forgotten.id)
    laptop.sync.run()
    server = joined("server")

    report = merge(server, read_sources(server, [notes]))

    assert (texts(server), report.sources[0].edited_or_forgotten) == (["Use pnpm 9", kept.text], 2)
    assert len(merge(server, read_sources(server, [notes]), again=True).added) == 2
