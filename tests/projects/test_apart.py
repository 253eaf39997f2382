"""A folder that is kept apart gets only its own project's memory, and what is said there stays there."""

import pytest

from tests.learn.talk import asked, with_cues
from tests.projects.repositories import repository, worktree
from tests.support.programs import memvault
from vault import Reply, load_settings
from vault.learn.capture.turns import Turn
from vault.llm.model import as_prompt
from vault.llm.routes import Route
from vault.settings import save_setting, settings_path


@pytest.fixture
def acme(home):
    save_setting("keep_apart", ["~/clients"])
    return repository(home / "clients" / "acme", "git@github.com:acme/app.git", {"src/a.py": ""})


@pytest.fixture
def blog(home):
    return repository(home / "blog", "git@github.com:me/blog.git")


@pytest.fixture
def vault(open_vault, acme, blog, home):
    vault = open_vault()
    vault.add("The staging host is kestrel", workspace=acme)
    vault.add("The staging host is wombat", workspace=blog)
    vault.add("The staging host is narwhal", pinned=True)
    vault.add("Likes staging things on quokka", file="USER")
    (home / "all.md").write_text("The staging host is gecko")
    vault.links.add(home / "all.md")
    return vault


def animals(text):
    return {name for name in ("kestrel", "wombat", "narwhal", "quokka", "gecko") if name in text}


def all_that_is_given(vault, workspace):
    session = vault.session(f"in {workspace}", workspace=workspace)
    asks = [("memory_search", {"query": "staging"}), ("memory_list", {}), ("memory_sessions", {})]
    results = [session.call(*ask).text for ask in (*asks, ("memory_sessions", {"query": "staging"}))]
    results += [session.call("memory_get", {"id": entry.id}).text for entry in vault.entries()]
    return "\n".join([vault.opener(workspace=workspace), session.brief("which staging host?"), *results])


def test_its_sessions_are_given_only_their_own_project_also_in_a_worktree_or_a_clone(vault, acme, home):
    clone = repository(home / "elsewhere", "https://github.com/acme/app")

    for workspace in (acme, acme / "src", worktree(acme, home / "fix"), clone):
        assert animals(all_that_is_given(vault, workspace)) == {"kestrel"}


def test_past_turns_cross_neither_way(vault, acme, blog):
    vault.session("a", workspace=acme).capture("Move the staging data over to heron", "Moved.")
    vault.session("b", workspace=blog).capture("Move the staging data over to otter", "Moved.")

    inside, outside = all_that_is_given(vault, acme), all_that_is_given(vault, blog)

    assert ("heron" in inside, "otter" in inside) == (True, False)
    assert ("heron" in outside, "otter" in outside, "kestrel" in outside) == (False, True, False)


def test_a_plain_project_around_it_is_not_its_own(open_vault, home):
    save_setting("keep_apart", ["~/work/client"])
    (home / "work" / "client").mkdir(parents=True)
    vault = open_vault()
    vault.add("The staging host is wombat", workspace=home / "work")
    vault.session("w", workspace=home / "work").capture("Move the staging data to narwhal", "Moved.")

    assert animals(all_that_is_given(vault, home / "work" / "client")) == set()


def test_listing_part_of_a_repository_keeps_all_of_it_apart(open_vault, home):
    mono = repository(home / "mono", files={"client/a.py": ""})
    save_setting("keep_apart", ["~/mono/client"])
    vault = open_vault()
    vault.add("The staging host is narwhal")

    assert vault.opener(workspace=mono) == ""


@pytest.mark.parametrize("target", ["user", "memory", "project"])
def test_its_tools_write_only_to_its_project(vault, acme, target):
    result = vault.session("a", workspace=acme).call(
        "memory_add", {"content": "Bills hourly", "target": target}
    )

    assert [entry.file for entry in result.entries] == ["projects/acme"]


class Borrowed:
    """A model that a session in some folder lends."""

    def __init__(self, workspace, route=""):
        self.lent_by = (route, str(workspace))
        self.prompts = []

    def complete(self, request):
        self.prompts.append(request.prompt)
        return Reply(as_prompt(with_cues({"messages": [{}, {"content": request.prompt}]})))


def test_a_borrowed_model_writes_cues_only_for_its_own_side(vault, acme, blog):
    vault.session("a", workspace=acme).capture("Move the staging data over to kestrel", "Moved.")
    outside, inside = Borrowed(blog), Borrowed(acme)

    vault.learning.cues.finish(model=inside)
    vault.add("The build host is kestrel", workspace=acme)
    vault.learning.cues.finish(model=outside)

    assert animals("".join(inside.prompts)) == {"kestrel"}
    assert animals("".join(outside.prompts)) == {"wombat", "narwhal", "quokka"}


def test_the_users_own_model_gets_it_in_calls_of_its_own(llm, vault):
    llm.default = with_cues

    vault.learning.cues.finish()

    assert sorted(len(asked(request)["memories"]) for request in llm.requests) == [1, 3]


@pytest.mark.parametrize(
    "line", ["keep_apart = ['clients']", "keep_apart = ['~/clients'", "keep_appart = '~/x'"]
)
def test_a_broken_setting_keeps_every_folder_apart(vault, open_vault, blog, line):
    settings_path().write_text(line)

    assert "every folder is kept apart" in " ".join(load_settings().problems)
    assert animals(all_that_is_given(open_vault(on_problem=lambda _: None), blog)) == {"wombat"}


def test_a_borrowed_model_sees_samples_of_typing_only_from_its_own_account(vault, blog):
    mine, other = (str(Route(host="codex", account=name)) for name in ("mine", "other"))
    said = {mine: "Kannst du mir das mit dem Reiher erklären?", other: "Peux-tu me parler de la loutre ?"}
    vault.learning.keep(
        [Turn(session=text, workspace=str(blog), route=on, user=text) for on, text in said.items()]
    )
    model = Borrowed(blog, mine)

    vault.learning.cues.finish(model=model)

    assert ("Reiher" in model.prompts[0], "loutre" in model.prompts[0]) == (True, False)


def test_what_is_added_there_with_no_file_named_stays_in_its_project(vault, acme, blog):
    for folder, words in (
        (acme, ["Their VPN is heron"]),
        (acme, ["-f", "MEMORY", "Mine is ibis"]),
        (blog, ["Tea"]),
    ):
        memvault("add", "--dir", vault.folder, *words, cwd=folder)

    files = {entry.text: entry.file for entry in vault.entries()}
    assert [files[text] for text in ("Their VPN is heron", "Mine is ibis", "Tea")] == [
        "projects/acme",
        "MEMORY",
        "MEMORY",
    ]
