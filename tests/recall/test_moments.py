"""What a whole vault recalls at the moments of an agent's day, with no LLM.

The fitting data holds near-copies of several: no deploys on Fridays, Colima, the colour-blind user, the
vegetarian. `test_unseen.py` has cases that it does not.
"""

from datetime import UTC, date, datetime

import pytest

from tests.support.files import save

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC).timestamp()
FILLING = [
    "The logo is teal",
    "Standup is at half past nine",
    "Prices are stored in cents",
    "The printer on the second floor jams on thick paper",
    "Translations live in the locales folder",
    "Her sister keeps bees",
]
GERMAN = [
    "Ich wohne in Leipzig",
    "Meine Tochter ist sechs Jahre alt",
    "Das Auto muss im Mai zum TÜV",
    "Der Zahnarzt ist in der Gartenstraße",
    "Ich trinke keinen Kaffee",
    "Die Miete ist am Dritten fällig",
    "Das Fahrrad steht im Keller",
    "Mein Bruder ist Koch in Basel",
]


@pytest.fixture
def vault(embedder, open_vault):
    return open_vault(clock=lambda: NOW)


@pytest.fixture(params=[[], FILLING], ids=["alone", "among others"])
def filled(request, vault):
    """A vault with nothing yet, and then with unrelated entries."""
    for text in request.param:
        vault.add(text)
    return vault


def recalled(vault, text, **situation):
    return [hit.entry.text for hit in vault.recall(text, **situation)]


def test_a_shared_word_does_not_beat_the_subject(filled):
    notes = [
        "CI fails when the lockfile is out of date",
        "The CI job for browser tests is flaky; rerun it once",
    ]
    for text in (*notes, "Is red-green colour-blind"):
        filled.add(text)

    assert sorted(recalled(filled, "why is CI red")) == sorted(notes)


@pytest.mark.parametrize("agreement", ["yes do that", "ok go ahead", "好的"])
def test_an_agreement_recalls_what_the_previous_reply_is_about(filled, agreement):
    rule = filled.add("No production deploys on Fridays").text

    assert recalled(filled, agreement, before="Shall I deploy shop to production now?") == [rule]
    assert recalled(filled, agreement) == []


def test_an_old_topic_does_not_drown_a_new_one(filled):
    filled.add("No production deploys on Fridays")
    new = filled.add("The dentist is Dr Amari on Mill Road").text

    before = "The deploy to production has finished."
    assert recalled(filled, "what is the name of my dentist?", before=before) == [new]


def test_a_failed_tool_recalls_the_note_that_quotes_its_error(filled):
    note = filled.add("“Cannot connect to the Docker daemon” means that colima is stopped").text
    output = (
        "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"
    )

    assert recalled(filled, output, moment="error") == [note]
    assert recalled(filled, "ls: cannot access 'dist': No such file or directory", moment="error") == []


def test_cues_carry_a_note_into_another_language(filled):
    note = filled.add("Feishu tables take at most 12 columns")
    assert recalled(filled, "飞书表格最多能有几列？") == []

    filled.update(
        note.id, cues=["make a wide table", "add another column", "在飞书里建个表格", "表格列数上限"]
    )

    assert recalled(filled, "飞书表格最多能有几列？") == [note.text]


@pytest.mark.parametrize(
    "message",
    [
        "danke, das ist gut",
        "Was ist die Hauptstadt von Peru?",
        "Wie hoch ist der Mount Everest?",
        "ja, das ist in Ordnung",
        "Erzähl mir einen Witz",
    ],
)
def test_another_languages_filler_recalls_nothing(folder, vault, message):
    save(folder / "MEMORY.md", *GERMAN)

    assert recalled(vault, message) == []
    assert recalled(vault, "Wann ist die Miete fällig?") == [GERMAN[5]]


def test_a_year_does_not_recall_dates_that_have_none(filled):
    for text in ("Mum's birthday is 14 July", "The audit is on 3 March", "Rent goes up on 1 October"):
        filled.add(text)

    assert recalled(filled, "who won the world cup in 2014") == []


@pytest.mark.parametrize(
    ("note", "asked"), [("Writes services in Go", "do I use Go?"), ("Does statistics in R", "do I know R?")]
)
def test_a_name_that_looks_like_filler_is_sought(filled, note, asked):
    filled.add(note)

    assert recalled(filled, asked) == [note]


def test_the_day_before_yesterday_goes_by_the_vaults_clock(filled):
    for text in ("(2027-03-08) Repotted the fern", "(2027-03-09) Oiled the gate"):
        filled.add(text)

    assert recalled(filled, "the day before yesterday") == ["(2027-03-08) Repotted the fern"]


@pytest.mark.parametrize("diet", ["Is vegetarian", "Is vegan"])
@pytest.mark.parametrize("asked", ["find me a restaurant", "find me a restaurant for dinner"])
def test_a_request_recalls_the_trait_that_bears_on_it_and_no_other(filled, diet, asked):
    filled.add(diet, file="USER")
    filled.add("Is tall", file="USER")

    assert recalled(filled, asked) == [diet]


@pytest.mark.parametrize("file", ["USER", "MEMORY"])
def test_a_vaults_only_entry_is_recalled_when_it_is_needed_and_not_otherwise(vault, file):
    vault.add("Is vegetarian", file=file)

    assert recalled(vault, "find me a restaurant for dinner") == ["Is vegetarian"]
    assert recalled(vault, "rename this variable") == []


def test_an_ended_entry_is_recalled_only_as_past(filled):
    filled.add("Priya is on leave", until=date(2027, 3, 1))

    assert "Priya is on leave (past: ended 2027-03-01)" in filled.recall("is Priya on leave?").text
    assert "Priya" not in filled.opener()


def test_a_faded_entry_needs_a_sure_match_and_an_archived_one_never_comes(filled):
    faded = filled.add("Emails to clients need Nora's approval")
    archived = filled.add("The gate is painted every spring")
    drafted = "The client's invoice is ready. Shall I send it?"
    assert recalled(filled, "ja, mach", before=drafted) == [faded.text]

    with filled.change() as draft:
        draft.update(faded.id, file="ARCHIVE", faded=NOW)
        draft.update(archived.id, file="ARCHIVE")

    assert recalled(filled, "ja, mach", before=drafted) == []
    assert recalled(filled, "do emails to clients need approval?") == [faded.text]
    assert archived.text not in recalled(filled, "when is the gate painted?")


def test_why_gives_the_probability_and_its_grounds_in_plain_words(filled):
    rule = filled.add("No production deploys on Fridays")

    verdict = filled.why("yes do that", rule.id, before="Shall I deploy to production now?").asked_about

    assert (verdict.recalled, verdict.reason) == (True, "it is likely to be needed")
    assert 0.3 < verdict.hit.probability < 1
    assert verdict.grounds().startswith("for: the previous reply +")


def test_the_best_match_stays_with_its_own_project_and_person(folder, filled, tmp_path):
    shop = filled.add("Staging listens on 3080", workspace=tmp_path / "shop")
    (folder / "people").mkdir()
    save(folder / "people" / "telegram-101.md", "Staging password rotates monthly")

    assert recalled(filled, "staging", workspace=tmp_path / "shop") == [shop.text]
    assert recalled(filled, "staging", workspace=tmp_path / "blog") == []
