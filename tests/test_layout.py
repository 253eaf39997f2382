"""What the import check can't see of the code's layout."""

import ast
import re
from collections import defaultdict

import pytest

from tests.support.programs import ROOT


@pytest.mark.parametrize("part", ["cli", "hosts", "tools", "web"])
def test_an_interface_does_not_reach_through_the_vault_into_its_store(part):
    files = sorted((ROOT / "vault" / part).rglob("*.py"))

    uses = [
        f"{path.name}:{node.lineno}"
        for path in files
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr == "store"
    ]

    assert files
    assert uses == []


def test_a_host_reaches_recall_learning_and_receipts_only_through_a_session():
    beneath = {
        "briefing",
        "guards",
        "learner",
        "learning",
        "receipts",
        "gate",
        "retriever",
        "opening",
        "recall",
    }
    files = sorted((ROOT / "vault" / "hosts").rglob("*.py"))

    uses = [
        f"{path.name}:{node.lineno}"
        for path in files
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in beneath and "settings" not in ast.unparse(node)
    ]

    assert uses == []


def test_no_two_classes_or_public_type_aliases_have_one_name():
    homes = defaultdict(list)
    for path in sorted((ROOT / "vault").rglob("*.py")):
        module = ast.parse(path.read_bytes())
        classes = [node.name for node in ast.walk(module) if isinstance(node, ast.ClassDef)]
        assigned = [ast.unparse(node.targets[0]) for node in module.body if isinstance(node, ast.Assign)]
        for name in [*classes, *filter(re.compile(r"[A-Z][a-z]\w*").fullmatch, assigned)]:
            homes[name].append(path.relative_to(ROOT).as_posix())

    assert {"Vault", "AnyPath"} <= homes.keys()
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
