"""What the tests of the page do again and again."""

import subprocess

import pytest

from vault.entries.change import Author
from vault.learn.capture.turns import Turn
from vault.learn.hand_offs import HandOff, write_hand_off

in_browser = pytest.mark.xdist_group("browser")
LEARNING = Author("learn", "auto")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def answer(page, name):
    press(page.get_by_role("dialog"), name)


def row(page, text):
    return page.locator(".entry", has_text=text)


def message(page):
    return page.locator(".toast")


def memory_text(page):
    return page.get_by_role("textbox", name="Memory", exact=True)


def start_editing(page, text, typed):
    press(row(page, text), "Edit")
    memory_text(page).fill(typed)


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)


def bar(page):
    return page.locator(".list-head")


def is_marked_in_sight(page, word):
    """Whether a mark of the search is on this word, and neither off the screen nor cut off."""
    return page.evaluate(
        """(word) => [...(CSS.highlights.get("found") ?? [])].some((mark) => {
            const { x, y, width, height } = mark.getBoundingClientRect();
            const there = document.elementFromPoint(x + width / 2, y + height / 2);
            return String(mark) === word && there === mark.startContainer.parentNode;
        })""",
        word,
    )


def texts(vault):
    return [entry.text for entry in vault.entries()]


def add_all(vault, texts, **fields):
    with vault.change() as draft:
        return [draft.add(text, **fields) for text in texts]


def learn(vault, text, **fields):
    with vault.change(LEARNING) as draft:
        return draft.add(text, **fields)


def repository(folder):
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    return folder


def hand_off(vault, project, session, text, *, done=False, ago=0):
    turn = Turn(session=session, time=vault.now() - ago, workspace=str(project), agent="dsh", branch="main")
    with vault.change(LEARNING) as draft:
        write_hand_off(draft, HandOff(text, done), None, [turn])


def short_row(page, text):
    return page.locator(".learned-entry", has_text=text)
