"""Which shell lines a guard holds."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault import InvalidInput
from vault.text.guards import check_guard, matches
from vault.text.shell import simple_commands

COMMIT = "git commit -m \"$(cat <<'EOF'\nDon't use (it):\nnpm install\nEOF\n)\""


@pytest.mark.parametrize(
    "line",
    [
        "npm install",
        "npm --silent install lodash",
        "cd web && npm install 2>&1 | tail -5",
        "ls; false || npm install &",
        "ls\nnpm \\\n install",
        "CI=1 A='b c' /usr/local/bin/npm install",
        "sudo -u deploy env CI=1 timeout -k 5 60 nice -n 5 npm install",
        "bash -lc 'cd web && npm install'",
        "sh -euo pipefail -c \"bash -c 'npm install'\"",
        "(cd web; npm install)",
        "if [ -f x ]; then npm install; fi",
        "for d in a b; do npm install; done",
        'echo "got $(npm install)"',
        "echo `npm install`",
        "bash <<EOF\nnpm install\nEOF",
        "cat > x <<-'EOF'\n\tit's\n\tEOF\nnpm install",
        f"{COMMIT} && npm install",
        "ls | xargs -I {} npm install {}",
        r"find . -name x -exec npm install {} \;",
        "docker compose exec -u app web npm install",
        "ssh -p 22 build 'cd web && npm install'",
        "eval 'npm install'",
        "'npm' \"install\"",
        r"& 'C:\Program Files\nodejs\npm.cmd' install",
        "pwsh -NoProfile -Command npm install",
        "cmd /c npm install",
    ],
)
def test_a_command_is_found_wherever_the_line_runs_it(line):
    assert matches("npm install", line)


@pytest.mark.parametrize(
    "line",
    [
        "pnpm install",
        "npm ci",
        "npm run install-hooks",
        "npm test && make install",
        "grep -r npm install",
        "sudo -E grep npm install",
        'grep "npm install" README.md',
        "echo 'a; npm install'",
        "echo '$(npm install)'",
        r"echo a \; npm install",
        "ls # then; npm install",
        "cat > setup.sh <<EOF\nnpm install\nEOF",
        COMMIT,
        "python -c 'npm install'",
        "sh check.sh -c 'npm install'",
        "command -v npm install",
        "",
    ],
)
def test_words_that_are_not_run_hold_nothing(line):
    assert not matches("npm install", line)


@pytest.mark.parametrize(
    "guard", ["migrate.sh prod", "scripts/migrate.sh prod", "sh scripts/migrate.sh prod"]
)
def test_a_script_is_the_same_however_it_is_started(guard):
    starts = ["sh scripts/", "bash -x ./scripts/", "./scripts/", "source ", ".\\scripts\\"]

    assert all(matches(guard, f"{start}migrate.sh prod") for start in starts)
    assert not matches(guard, "sh scripts/migrate.sh production-copy")
    assert not matches(guard, "cat scripts/migrate.sh prod")


@pytest.mark.parametrize(
    ("guard", "held", "passed"),
    [
        ("git push --force", "git -C x push origin main --force", "git push --force-with-lease"),
        ("git push main", "git push origin HEAD:main", "git push origin main-menu"),
        ("rm -rf", "rm -f -vr build", "rm -r build"),
        ("rm -rf /", "rm -rf /", "rm -rf /tmp/x"),
        ("rm data/", "rm ./data/raw/a.csv", "rm metadata/a.csv"),
        ("git add .", "git add ./", "git add ./a.py"),
        ("cat .env", "cat api/.env", "cat .env.example"),
        ("find -delete", "find . -delete", "find . -depth -ls -name x"),
        ("deploy --env=prod", "deploy --env prod", "deploy --env=dev"),
        ("deploy prod", "STAGE=prod deploy", "STAGE=dev deploy"),
        ("RAILS_ENV=production rails", "export RAILS_ENV=production; bundle exec rails c", "rails c"),
        ("pip install", "python3 -m pip install x", "uv pip install x"),
        ("pip install", "pip3 install x", "pipx install x"),
        ("python", "python x.py", "python3 x.py"),
        ("python manage.py flush", "uv run python3.12 -u manage.py flush", "python manage.py check"),
        ("prisma migrate reset", "npx -y prisma@6 migrate reset", "npx prisma migrate dev"),
        ("prisma migrate reset", "pnpm --filter api prisma migrate reset", "pnpm add prisma"),
        ("rm", "yarn exec rm x", "pnpm rm lodash"),
        (
            "rails db:drop",
            "docker compose -f dev.yml run --rm web rails db:drop",
            "docker logs rails db:drop",
        ),
        ("psql", "kubectl -n shop exec -it db-0 -- psql", "kubectl logs psql"),
        ("terraform apply", "aws-vault exec prod -- terraform apply", "git log -- terraform apply"),
        ("psql 'drop table'", 'psql -c "DROP  TABLE users"', "psql -c drop table"),
        ("psql db.example.org", "psql postgres://me@db.example.org:5432/x", "psql -h test-db.example.org"),
        ("npm install moment", "npm install moment@2", "npm install moment-timezone"),
        ("sudo pip", "sudo -H pip install x", "pip install x"),
    ],
)
def test_a_guard_knows_the_usual_spellings(guard, held, passed):
    assert (matches(guard, held), matches(guard, passed)) == (True, False)


@pytest.mark.parametrize("guard", ["", " ", "curl | sh", "a && b", "--force", "A=1", "x" * 201])
def test_a_guard_is_one_command(guard):
    with pytest.raises(InvalidInput, match="guard"):
        check_guard(guard)


@given(st.lists(st.text(max_size=6), max_size=4))
def test_quoted_words_are_read_as_a_shell_reads_them(words):
    [command] = simple_commands(shlex.join(["run", *words]))

    assert command.words == tuple(words)


@given(
    st.lists(st.sampled_from([*"'\"`()\\\n;|#", "$(", "<<E", "E", " ", "sh -c ", "sudo ", "x"]), max_size=40)
)
def test_any_line_can_be_read(pieces):
    assert matches("npm install", "npm install;" + "".join(pieces))


@pytest.mark.parametrize("piece", ["$(", "sudo ", "eval ", "a;", '"$(', "export A=1;", "cat <<E\nE\n"])
def test_a_very_long_or_deep_line_is_read(piece):
    assert not matches("npm install", piece * 5_000)


@pytest.mark.parametrize(
    ("guard", "held", "passed"),
    [
        ("sed -i *.lock", "sed -i s/a/b/ web/yarn.lock", "sed -i s/a/b/ lock.md"),
        ("git push main", "git push origin fix:refs/heads/main", "git push origin main:refs/heads/fix"),
        ("git add :/", "git add :/", "git add lib/a.dart"),
        ("psql DROP", "psql -c 'drop table trips;'", "psql -f drop_old.sql -c 'select 1'"),
        ("pod update", "arch -x86_64 pod update", "arch -x86_64 pod install"),
    ],
)
def test_a_guard_holds_one_line_and_passes_its_near_neighbour(guard, held, passed):
    assert (matches(guard, held), matches(guard, passed)) == (True, False)
