"""Project notes are recalled only in their folder or below it."""

import pytest

from tests.support.files import save, texts


def visible(vault, where):
    found = [hit.entry.text for hit in vault.recall("which package manager, pnpm?", workspace=where)]
    assert ("pnpm" in vault.opener(workspace=where)) == bool(found)
    assert bool(vault.search("pnpm", workspace=where)) == bool(found)
    return bool(found)


@pytest.mark.parametrize("name", ["shop", "my shop #2: new", "商店"])
def test_a_note_is_seen_in_its_workspace_and_below_only(name, tmp_path, vault, open_vault):
    shop = tmp_path / name
    shop.mkdir()
    (tmp_path / "link").symlink_to(shop)
    vault.add("The package manager is pnpm", workspace=shop)
    vault = open_vault()

    assert all(visible(vault, where) for where in (shop, shop / "src" / "deep", tmp_path / "link"))
    assert not any(visible(vault, where) for where in (tmp_path, tmp_path / f"{name}ping"))
    assert vault.search("pnpm", everywhere=True)


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\nworkspace: ~/shop\n---\n",
        '\ufeff---\r\nworkspace: "~/shop/"\r\n---\r\n',
        "\n--- \nWorkspace:   ~/shop  \ncreated: 2026-13-45\n---\n\n",
    ],
)
def test_front_matter_is_read_as_people_type_it(front_matter, folder, home, vault):
    save(folder / "projects" / "any.md", front_matter + "The package manager is pnpm")

    assert texts(vault) == ["The package manager is pnpm"]
    assert visible(vault, home / "shop")
    assert not visible(vault, home)


@pytest.mark.parametrize("front_matter", ["workspace: [oops", "workspace:/no/space", "workspace: [a, b]"])
def test_broken_front_matter_is_named_rather_than_leaked(front_matter, folder, vault):
    save(folder / "projects" / "shop.md", f"---\n{front_matter}\n---\nUses pnpm")

    assert vault.entries() == []
    assert "shop.md" in vault.problems()[0]


def test_a_file_that_names_no_workspace_goes_by_its_name(folder, tmp_path, vault):
    save(folder / "projects" / "shop.md", "The package manager is pnpm")

    assert visible(vault, tmp_path / "Shop" / "src")
    assert not visible(vault, tmp_path)


def test_two_workspaces_with_one_name_get_a_file_each(tmp_path, vault):
    files = [
        vault.add(f"note {n}", workspace=tmp_path / parent / "app").file for n, parent in enumerate("aba")
    ]

    assert files == ["projects/app", "projects/app-2", "projects/app"]


def test_the_archive_is_searched_only_on_request_and_moving_back_revives(folder, vault):
    entry = vault.add("Used to own a canoe", importance=3)
    vault.update(entry.id, file="ARCHIVE")
    assert (vault.search("canoe"), vault.entries(), vault.opener()) == ([], [], "")
    assert vault.search("canoe", archived=True)[0].entry.id == entry.id

    (folder / "ARCHIVE.md").replace(folder / "MEMORY.md")

    assert [(hit.entry.id, hit.entry.importance) for hit in vault.search("canoe")] == [(entry.id, 3)]
