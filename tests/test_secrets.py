"""Secrets are refused, masked, and never replaced by their mask. Every key here is made up."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.secrets import PAIRS, examples, score
from tests.support.files import save
from vault import InvalidInput
from vault.text.secrets import MASK, find_secrets, mask

KEY = "sk-" + "madeUp1234" * 3
PEM = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\nbWFkZSB1cA\n-----END OPENSSH PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("the key is ", KEY, ", for now"),
        ("密钥是", KEY, "，别忘了"),
        ("token ", "ghp_" + "a1" * 18, ""),
        ("AWS (", "AKIA" + "MADEUP12" * 2, ")"),
        ("", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.bWFkZXVwc2ln", " expires"),
        ("password: ", "hunter2", ""),
        ("**Password:** ", "hunter2", ", user: bob"),
        ("wifi password: ", "correct horse battery", "\nnext line"),
        ("DB_PASSWORD=", "s3cr3t!", " make run"),
        ('{"password": ', '"two words"', "}"),
        ("My password is ", "Tr0ub4dor&3", "."),
        ("The password for the router is ", "admin123", ""),
        ("数据库密码：", "abc12345", "，用户是 root"),
        ("我的密码是", "qwer1234", "。"),
        ("postgres://app:", "p@ss:word", "@db.internal:5432/orders"),
        ("redis://:", "swordfish", "@cache"),
        ("api_key = ", "9f8e7d6c5b4a", ""),
        ("Authorization: Bearer ", "abc123def456ghi", ""),
        ("password: ", "$uperS3cret", ""),
        ("password: ", "/x9Kq2!a", ""),
        ("password:\u00a0", "Sommerfrüh2024!", " at home"),
        ("Password for the NAS: ", "Blumen8877", ""),
        ("password:\n  ", "Blumen8877", ""),
        ("PASSWORD_PROD=", "Blumen8877", ""),
        ("my wifi password's ", "Blumen8877", ""),
        ("user admin, password ", "Tr0ub4dor&3", ""),
        ("Router login admin / ", "Tr0ub4dor&3", ""),
        ("WLAN 密码 ", "Blumen8877", ""),
        ("'password' => ", "'open sesame'", ","),
        ("<password>", "sesame", "</password>"),
        ("My password is ", "sunshine", "."),
        ("password: ", "my S3cret! phrase", ""),
        ("API key ", "4f9a8b7c6d5e4f3a2b1c0d9e", ""),
        ("pw: ", "hunter2", ""),
        ("password: ", "(Tr0ub4dor&3)", ""),
        ("Bank card PIN is ", "4821", "."),
        ("mysql -u root -p", "hunter2", " orders"),
        ("curl -u bob:", "hunter2", " localhost"),
        ("API key for Maps: ", "9f8e7d6c5b4a3f2e", ""),
        ("SECRET_KEY_BASE=", "9f8e7d6c5b4a3f2e", ""),
        ("amqp://app:", "a/b9c", "@queue/vhost"),
        ("| Site | Password |\n|---|---|\n| NAS | ", "sesame", " |\n\nThe end | really"),
        ("key:\n", PEM, "\ndone"),
        ("cut off: ", PEM[:45], ""),
    ],
)
def test_a_secret_is_masked_and_its_surroundings_are_not(before, secret, after):
    assert mask(before + secret + after) == before + MASK + after


@pytest.mark.parametrize(
    "text",
    [
        "The password is in the team's password manager",
        "Password: see 1Password",
        "_**User (2025-11-16 17:59Z)**_ fix it",
        "login 2025-11-16T17:59:02Z",
        "user 17:59:02.123+01:00 connected",
        "at getToken (/@fs/src/auth/token.ts?v=94135a35:10:3)",
        "at Login (http://localhost:5173/@fs/src/Login.tsx?v=94135a35:10:3)",
        "Login @ Login.tsx?v=94135a35:10",
        "Integration tests pass (40/40 tests)",
        "password: $DB_PASSWORD",
        "API key: stored in ~/.config/app",
        "The token limit is 4096, and max_token: 128000",
        "api_key = OPENAI_API_KEY",
        "Passwords are rotated monthly; the password is required",
        "Uses sk-learn and a task-runner-with-a-very-long-name",
        "http://localhost:8080/users/@me and ssh://git@host:22/repo",
        "Commit 3f2a9c1e8b7d4f6a0c5e2b1d9f8a7c6e5d4b3a21 broke the build",
        "密码放在保险柜里",
        "The secret is patience",
        "password: LastPass",
        "My password is expired, and postgres://user:password@localhost is the form",
        "Wifi password: written on the fridge",
        "private key: id_ed25519, and API key: OPENAI_API_KEY_2",
        "Secret: prod-db-credentials-v2; the token is base64-encoded",
        "pwd: prints the working directory; second_pass = 2",
        "Plan: Basic 2024-edition of sk-learn-pipeline-v2-config",
        "Changed the password 2026-05-11; password hashing uses argon2",
        "primary_key = order_id and PASSWORD_MIN_LENGTH=12",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert mask(text) == text


@given(
    st.lists(
        st.sampled_from([KEY, PEM, "password: ", "x9", " ", "\n", "token=", "a://b:c@d", "密码是", '"', "."])
    )
)
def test_masking_twice_leaves_no_key(pieces):
    assert KEY not in mask(mask(" ".join(pieces)))
    assert KEY not in mask(" ".join(pieces))


@pytest.mark.parametrize("pair", PAIRS)
def test_of_the_hard_examples_most_secrets_are_caught_and_few_notes_are_masked(pair):
    found = score(pair, mask)

    assert len(found.missed) <= 0.05 * found.secrets, found.missed
    assert len(found.wrongly_masked) <= 0.03 * found.harmless, found.wrongly_masked


def test_every_case_that_users_met_comes_out_right():
    secrets, notes = examples(1, "secrets")[:9], examples(1, "harmless")[:6]

    assert [text for text in secrets if not find_secrets(re.sub("[⟦⟧]", "", text))] == []
    assert [text for text in notes if find_secrets(text)] == []


_WORDS = re.findall(r"\s|[^\s⟦⟧]+", " ".join(examples(1, "secrets") + examples(1, "harmless")))


@given(st.lists(st.integers(0, len(_WORDS)).map(lambda n: "".join(_WORDS[n : n + 7])) | st.text(max_size=3)))
def test_masking_changes_only_the_secrets_and_twice_is_as_once(pieces):
    text = "".join(pieces)

    once = mask(text)

    assert mask(once) == once
    assert re.fullmatch(".+".join(map(re.escape, once.split(MASK))), text, re.S)


@pytest.mark.parametrize(
    "unit",
    ["aB3", "://a:", "eyJ", "sk-", "password='", "密码", "|", "mysql ", PEM[:36], "key=", " "],
    ids=range(11),
)
def test_a_long_run_of_near_secrets_does_not_hide_the_one_after_it(unit):
    assert KEY not in mask(f"{unit * (10_000 // len(unit))}\n{KEY}")


def test_a_line_of_a_prompt_does_not_hide_the_id_on_the_next():
    prompt = '[a1b2c3d4] Ask Ann for the password\n[9f8e7d6c] {"text": "Password: required\\nPort: 8080"}'

    assert mask(prompt) == prompt


def test_add_refuses_a_secret_and_says_why(vault):
    with pytest.raises(InvalidInput, match="looks like an API key") as refusal:
        vault.add(f"The key is {KEY}")

    assert KEY not in str(refusal.value)
    assert "--not-secret" in str(refusal.value)
    assert vault.entries() == []


def test_a_typed_secret_stays_in_the_file_and_reaches_no_model(folder, llm, open_vault):
    save(folder / "MEMORY.md", *(f"Billing API uses {KEY} for plan {n}" for n in range(10)))
    llm.say({"relevant": [1, 2, 3, 4, 5, 6]})
    vault = open_vault()

    seen = [
        vault.recall(f"does the billing API take {KEY}?").text,
        vault.opener(),
        *llm.prompts,
    ]

    assert [MASK in text and KEY not in text for text in seen] == [True] * 3
    assert KEY in (folder / "MEMORY.md").read_text("utf-8")


def test_a_mask_is_never_written_over_the_real_text(folder, vault):
    save(folder / "MEMORY.md", f"Billing API uses {KEY}")
    [entry] = vault.entries()

    assert vault.update(entry.id, f"The billing API now uses {MASK}").text.endswith(KEY)
    with pytest.raises(InvalidInput):
        vault.update(entry.id, f"Either {MASK} or {MASK}")


@pytest.mark.parametrize(
    "edit",
    [f"staging password: {MASK}\nprod password: {MASK}", f"prod password: {MASK}\nFor staging, type {MASK}"],
)
def test_an_edit_can_neither_swap_nor_expose_masked_secrets(edit, folder, vault):
    save(folder / "MEMORY.md", "prod password: Pr0dPass1\nstaging password: St4gePass2")

    with pytest.raises(InvalidInput):
        vault.update(vault.entries()[0].id, edit)


@pytest.mark.parametrize(
    "outline",
    [
        "- Wifi password:\n  - S3cretPass\n",
        "## Router password\nS3cretPass\n",
        f"- {'Router and wifi notes, ' * 2}see postgres://admin:S3cretPass@db.internal/orders\n  - wifi router\n",
    ],
)
def test_a_secret_is_masked_across_a_heading_and_its_block(outline, folder, vault):
    (folder / "MEMORY.md").write_text(outline)

    shown = vault.opener() + vault.recall("wifi router password").text

    assert "S3cret" not in shown
    assert MASK in shown
