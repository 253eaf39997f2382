"""The guards' benchmark counts what it says."""

from bench.guards.__main__ import Project, Rule, score


def test_it_names_each_miss_and_each_false_hold(capsys):
    rule = Rule("Use pnpm", guards=["npm install"], breaking=["npm install", "npm install zod", "npm i zod"])

    score([Project([rule], ordinary=["pnpm install", "npm help install"])])

    output = " ".join(capsys.readouterr().out.replace("|", " ").split())
    assert ("'npm i zod' passed" in output, "'npm help install' was held" in output) == (True, True)
    assert ("breaking 3 2 0.667" in output, "ordinary 2 1 0.500" in output) == (True, True)
