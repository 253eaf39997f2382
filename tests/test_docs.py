"""The docs stay true. Run this module to rewrite the command reference."""

import re
import shlex
import subprocess
import sys
import tomllib

import click
import pytest
from msgspec.structs import asdict

from tests.support.programs import ROOT, memvault
from vault import Entry, Settings, load_settings
from vault.cli import SECTIONS, cli

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"


def blocks(language):
    found = (
        (page, re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
        for page in PAGES
    )
    return [pytest.param(block, id=f"{page.name}-{n}") for page, own in found for n, block in enumerate(own)]


def table_keys(page, heading):
    table = (ROOT / "docs" / page).read_text("utf-8").partition(heading)[2].partition("\n\n")[0]
    return [
        [cell.strip() for cell in row.split("|")[1:]] for row in table.splitlines() if row.startswith("| `")
    ]


def sections_of(path):
    """The names by which a link can lead into a page, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M) if path.suffix == ".md" else []
    return ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]


def context_for(name):
    root = click.Context(cli, info_name="memvault", terminal_width=100, **cli.context_settings)
    return click.Context(cli.get_command(root, name), root, name)


def help_of(context):
    yield f"### {context.command_path.removeprefix('memvault ')}\n\n```text\n{context.get_help()}\n```"
    for name, command in getattr(context.command, "commands", {}).items():
        yield from help_of(click.Context(command, context, name))


def reference():
    parts = [
        "# Commands",
        "An error is one line on standard error and exit code 1; a mistake in the arguments is exit code 2.\n"
        'For tab completion in bash, run `eval "$(_MEMVAULT_COMPLETE=bash_source memvault)"`; '
        "use `zsh_source` or `fish_source` for those shells.",
    ]
    for title, modules in SECTIONS.items():
        parts.append(f"## {title}")
        parts += [text for names in modules.values() for name in names for text in help_of(context_for(name))]
    return "\n\n".join(parts) + "\n"


def test_the_command_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference(), "run: python -m tests.test_docs"


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_every_command_has_a_summary_that_fits_and_an_example(name):
    command = context_for(name).command

    assert not command.get_short_help_str(66).endswith("...")
    assert f"memvault {name}" in command.help


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path):
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_every_command_line_in_the_docs_parses():
    pattern = re.compile(r"^(?:\$ | {2,})?memvault ([a-z]+)\b(.*)$", re.M)
    fenced = (block.values[0] for language in ("sh", "console", "text") for block in blocks(language))
    examples = [found for block in fenced for found in pattern.findall(block)]
    assert len(examples) > 50

    for name, rest in examples:
        arguments = shlex.split(re.split(r" [|<>] ", rest)[0], comments=True)
        context = context_for(name)
        assert context.command, name
        context.command.make_parser(context).parse_args(arguments)


def test_the_readmes_session_prints_what_it_shows():
    [session] = re.findall(r"^```console\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)

    for step in session.split("$ memvault ")[1:]:
        command, *shown = step.strip().splitlines()
        printed = memvault(*shlex.split(command, comments=True)).stdout
        assert all(part in printed for line in shown for part in line.split("…")), printed


@pytest.mark.parametrize("toml", blocks("toml"))
def test_settings_examples_load(toml, home):
    (home / "settings.toml").write_text(toml, "utf-8")

    assert tomllib.loads(toml).items() <= asdict(load_settings()).items()


def test_every_setting_is_listed_with_its_default():
    listed = {key.strip("`"): default.strip("`") for key, default, *_ in table_keys("settings.md", "| Key |")}

    assert listed.keys() == set(Settings.__struct_fields__)
    assert load_settings(**listed) == Settings()


def test_the_format_lists_every_field():
    listed = {
        name for fields, *_ in table_keys("format.md", "| Field |") for name in re.findall(r"\w+", fields)
    }

    assert listed | {"text", "heading"} == set(Entry.__struct_fields__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)

    targets = [(page.parent / name if name else page, section) for name, section in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, section) for path, section in targets if section not in sections_of(path)] == []
    assert page.parent == ROOT or f"(docs/{page.name})" in (ROOT / "README.md").read_text("utf-8")


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
