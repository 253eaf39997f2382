"""A gateway's users: their ids, the `people` command, and who Hermes's settings let in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.programs import memvault
from vault.entries.file_names import file_name
from vault.hosts.hermes.gateway import admitted_users
from vault.people import person_id
from vault.settings import load_settings

USERS = st.text(min_size=1, max_size=80) | st.sampled_from(["U01", "u01", "../x", "a b", "a-b", "con", "101"])


@given(USERS, USERS)
def test_each_user_has_an_id_of_their_own_that_any_disk_takes(one, other):
    first, second = person_id("slack", one), person_id("slack", other)

    assert file_name(f"people/{first}") == f"people/{first}"
    assert (first.casefold() == second.casefold()) == (one == other)


def test_the_command_lists_people_and_marks_and_unmarks_the_owner(vault, folder):
    vault.people.meet("telegram-101", "Anna \x1b[31m")
    vault.people.meet("telegram-202", "Tom")
    vault.learning.capture([{"role": "user", "content": "Hello"}], vault.situation(person="telegram-202"))

    unmarked = memvault("--dir", folder, "people")
    marked = json.loads(memvault("--dir", folder, "people", "--owner", "Telegram:202", "--json").stdout)
    memvault("--dir", folder, "people", "--not-owner", "telegram-202")
    vault.people.meet("telegram-202", is_only_user=True)

    assert "--owner" in unmarked.stderr
    assert "\x1b" not in unmarked.stdout
    assert [(p["id"], p["is_owner"], p["turns"]) for p in marked] == [
        ("telegram-202", True, 1),
        ("telegram-101", False, 0),
    ]
    assert load_settings().owner_ids == ()


def test_what_is_no_id_is_refused(folder):
    done = memvault("--dir", folder, "people", "--owner", "Anna Smith", check=False)

    assert (done.returncode, "is no id" in done.stderr, load_settings().owner_ids) == (1, True, ())


@pytest.mark.parametrize(
    ("files", "admitted"),
    [
        ({".env": 'export TELEGRAM_ALLOWED_USERS="101"  # me\r\n# SLACK_ALLOWED_USERS=U1\r\n'}, {"101"}),
        ({".env": "TELEGRAM_ALLOWED_USERS=101\nGATEWAY_ALLOW_ALL_USERS=false"}, {"101"}),
        ({".env": "TELEGRAM_ALLOWED_USERS=101\nDISCORD_ALLOW_ALL_USERS=true"}, {"101", "*"}),
        ({".env": "TELEGRAM_ALLOWED_USERS=101\nTELEGRAM_GROUP_ALLOWED_CHATS=-500"}, {"101", "*"}),
        ({"platforms/pairing/signal-approved.json": '{"+4412": {}}'}, {"+4412"}),
        (
            {"config.yaml": "telegram: {allow_from: [101, 202]}\nwecom: {dm_policy: open}"},
            {"101", "202", "*"},
        ),
        ({"config.yaml": "telegram: ["}, {"*"}),
    ],
)
def test_hermess_settings_show_who_can_reach_it(tmp_path, files, admitted):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    assert admitted_users(tmp_path) == admitted
