"""The record of what keeps failing on this machine."""


def test_a_failure_lasts_across_processes_until_it_is_cleared(open_vault):
    open_vault().failures.set("sync", "The remote refused the key.", "Run `ssh-add`.")

    later = open_vault().failures
    assert [str(failure) for failure in later.all()] == ["The remote refused the key. Run `ssh-add`."]
    later.clear("sync")
    assert later.all() == []


def test_the_user_is_told_once_and_again_only_of_another_fix_or_a_relapse(vault):
    failures = vault.failures
    failures.set("learning", "Request 1 timed out.", "Check the network.")
    failures.mark_told(failures.untold())

    failures.set("learning", "Request 2 timed out.", "Check the network.")
    assert (failures.untold(), failures.all()[0].cause) == ([], "Request 2 timed out.")
    failures.set("learning", "The key was refused.", "Set `llm_key`.")
    assert len(failures.untold()) == 1
    failures.mark_told(failures.untold())
    failures.clear("learning")
    failures.set("learning", "The key was refused.", "Set `llm_key`.")
    assert len(failures.untold()) == 1


def test_a_failure_keeps_the_time_at_which_it_began(open_vault):
    open_vault(clock=lambda: 100.0).failures.set("sync", "Offline.")
    open_vault(clock=lambda: 200.0).failures.set("sync", "Still offline.")

    assert open_vault().failures.all()[0].since == 100


def test_another_programs_words_are_masked_and_kept_to_one_harmless_line(vault):
    vault.failures.set("sync", "https://ann:hunter2Zq81x@git.example/m.git\n\x1b[2Jrefused" + " no" * 500)

    cause = vault.failures.all()[0].cause
    assert "hunter2Zq81x" not in cause
    assert cause.isprintable()
    assert len(cause) < 500


def test_a_vault_in_which_nothing_fails_gets_no_file(vault, folder):
    vault.failures.clear("sync")

    assert vault.failures.all() == []
    assert not list(folder.rglob("failures.db"))
