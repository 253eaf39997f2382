"""The panel inside real DSH's web profile."""

import json
import os
import signal

import httpx
import pytest

from tests.hosts.helpers import PATIENT, engine_of
from tests.hosts.real_dsh import installed
from tests.support.programs import eventually

pytestmark = pytest.mark.xdist_group("dsh-web")


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with (
        installed(tmp_path_factory.mktemp("web"), **PATIENT) as dsh,
        dsh.running("web", "--no-open", "--port", "0") as running,
    ):
        dsh.write("MEMORY.md", "The staging server listens on port 3080")
        running.address, running.token = running.wait_for(r"(http://[\w.:]+)/\?token=(\S+)").groups()
        yield running


@pytest.fixture
def stranger(web):
    with httpx.Client(base_url=web.address, trust_env=False, timeout=90) as client:
        yield client


@pytest.fixture
def user(web, stranger):
    assert stranger.get("/", params={"token": web.token}).status_code == 303
    return stranger


@pytest.mark.parametrize("path", ["/memvault", "/memvault/", "/memvault/api/entries", "/memvault/api/stats"])
def test_without_dshs_cookie_nothing_is_served(stranger, path):
    answer = stranger.get(path)

    assert answer.status_code == 401
    assert "3080" not in answer.text


def test_with_the_cookie_the_page_and_its_routes_work(web, user):
    page = user.get("/memvault", follow_redirects=True)
    added = user.post("/memvault/api/entries", json={"text": "喜欢绿茶"}, headers={"Origin": web.address})
    listed = user.get("/memvault/api/entries")

    assert (page.status_code, page.url.path) == (200, "/memvault/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert added.is_success
    assert "喜欢绿茶" in web.dsh.read("MEMORY.md")
    assert "port 3080" in listed.text


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://elsewhere.invalid"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "elsewhere.invalid"}],
)
def test_another_site_is_refused_even_with_the_cookie(web, user, headers):
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in user.cookies.items())}

    answer = user.post("/memvault/api/entries", json={"text": "Planted"}, headers=cookie | headers)

    assert answer.status_code == 403
    assert "Planted" not in web.dsh.read("MEMORY.md")


def test_dshs_page_links_to_the_panel(user):
    assert '<a href="/memvault/"' in user.get("/").text


@pytest.mark.skipif(os.name == "nt", reason="needs ps and signals")
def test_the_panel_comes_back_after_the_engine_is_killed(web, user):
    assert user.get("/memvault/api/entries").is_success

    os.kill(engine_of(web.process), signal.SIGKILL)

    assert "port 3080" in user.get("/memvault/api/entries").text


def test_a_session_of_the_web_profile_has_its_own_folders_notes_the_tools_and_the_skills(web, user, tmp_path):
    def post(method, **request):
        envelope = {"type": "client-request", "rpcId": method, "method": method}
        return user.post(f"/api/{method}", json=envelope | {"payload": {"args": {"request": request}}}).json()

    web.dsh.memvault("add", "--workspace", tmp_path, "This repository builds with cargo")
    web.dsh.memvault("add", "--workspace", web.dsh.project, "This repository builds with pnpm")
    skill = {"name": "learned-glaze", "description": "Glaze and fire the pots", "content": "Run make."}
    web.dsh.write("skills.json", json.dumps({"skills": [skill]}))

    session = post("session/create", cwd=str(tmp_path))["result"]["value"]["sessionId"]
    post(
        "session/prompt",
        requestId="1",
        sessionId=session,
        mode="queue",
        content=[{"type": "text", "text": "Hi"}],
    )
    [sent] = eventually(lambda: web.dsh.model.agent_requests, 90)

    assert ("builds with cargo" in sent.text, "builds with pnpm" in sent.text) == (True, False)
    assert "memory_search" in [tool["name"] for tool in sent.body["tools"]]
    assert "Glaze and fire the pots" in sent.text
