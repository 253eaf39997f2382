"""What the tests of the page do again and again."""

import pytest

from vault.entries.change import Author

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
