"""Settings come from one file and the environment, never from the vault."""

import pytest

import vault as package
from vault import InvalidInput, Vault, load_settings
from vault.settings import save_setting


def test_variables_override_the_file(home, monkeypatch):
    (home / "settings.toml").write_text(
        '\ufeffMEMVAULT_LLM_MODEL = "a"\nllm_url = "b"\nimportance = 7', "utf-8"
    )
    monkeypatch.setenv("MEMVAULT_IMPORTANCE", "3")
    monkeypatch.setenv("MEMVAULT_RERANK", "off")

    settings = load_settings()

    assert (settings.llm_model, settings.llm_url, settings.importance, settings.rerank) == (
        "a",
        "b",
        3,
        False,
    )


@pytest.mark.parametrize(
    "line", ["importance = 11", "imporance = 5", "dir = C:\\memory", "capture = 'perhaps'"]
)
def test_a_bad_setting_is_named_with_its_file(line, home):
    (home / "settings.toml").write_text(line)

    with pytest.raises(InvalidInput, match=r"settings\.toml"):
        load_settings()


def test_the_folder_is_the_argument_then_the_variable_then_the_remembered_one(home, monkeypatch):
    def chosen(*arguments):
        with Vault(*arguments) as vault:
            return vault.folder.name

    assert chosen() == ".memvault"
    save_setting("dir", str(home / "remembered"))
    assert chosen() == "remembered"
    monkeypatch.setenv("MEMVAULT_DIR", "~/variable")

    assert (chosen(), chosen(home / "argument")) == ("variable", "argument")


@pytest.mark.parametrize("existing", ["# mine\nimportance = 7\n", "# mine\n"])
def test_saving_a_setting_keeps_comments(existing, home):
    (home / "settings.toml").write_text(existing)

    save_setting("dir", "/somewhere")

    assert (home / "settings.toml").read_text() == existing + 'dir = "/somewhere"\n'


def test_every_public_name_can_be_imported():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
