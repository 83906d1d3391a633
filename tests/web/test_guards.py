"""What `filmroom view` refuses, and that reading changes nothing."""

import re
import shutil
import signal
import subprocess
import sys

import httpx2
import pytest

from tests.web.support import client_of, links_in, text_of


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("127.0.0.1", 200),
        ("example.test", 400),
        ("localhost.example.test", 400),
    ],
)
def test_only_a_loopback_host_is_answered(real, host, status):
    for address in ("/games", "/static/site.css"):
        assert real.get(address, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_form_from_another_origin_is_refused(real, headers):
    own = {"Origin": str(real.base_url).rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert real.post("/what-if", headers=own).status_code == 400  # it has no fields
    assert real.post("/what-if", headers=headers).status_code == 403


def test_a_what_if_cannot_be_asked_by_a_link_or_with_a_huge_form(real):
    assert real.get("/what-if?episode=x&seat=0&tick=1&action=hold").status_code == 405
    assert real.post("/what-if", data={"action": "x" * 2**21}).status_code == 413


@pytest.mark.slow
def test_every_figure_on_the_overview_leads_to_some_games_or_cases(real):
    addresses = links_in(real.get("/"), ("/games", "/moments?"))
    cells = [each for each in addresses if "cell=" in each]
    # Win rates are many and alike, and a count of wins may be 0.
    chosen = [each for each in addresses if not re.search("cell=|group=", each)] + cells[:2]
    assert len(cells) > 2 and any("finding=" in each for each in chosen)
    for address in chosen:
        words = text_of(real.get(address).raise_for_status())
        assert not re.search(r"\b0 (games|cases)", words), address


@pytest.mark.slow
def test_every_link_answers_and_no_file_changes(tested_lab, open_lab, tmp_path):
    lab = open_lab(shutil.copytree(tested_lab.root, tmp_path / "lab"))

    def files():
        return {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()}

    before = files()
    with client_of(lab) as client, lab._parts.record.exclusive(), lab._parts.warehouse.writing():
        waiting, kinds = ["/"], set()
        while waiting:
            answer = client.get(address := waiting.pop())
            assert answer.is_success and "cannot be shown" not in answer.text, address
            assert "frame-ancestors 'self'" in answer.headers["Content-Security-Policy"]
            for link in map(httpx2.URL, links_in(answer)):
                # One of each kind: the same page, with the same names of fields.
                if (kind := (link.path.partition("ereq_")[0], *link.params)) not in kinds:
                    kinds.add(kind)
                    waiting.append(link)
    assert {"/replays/", "/tests/1/pairs/", "/moments"} <= {kind[0] for kind in kinds}
    after = files()
    assert [
        p for p in before | after if before.get(p) != after.get(p) and p.suffix != ".lock"
    ] == []


@pytest.mark.slow
def test_the_command_prints_its_address_first_and_ends_on_a_signal(lab, cli):
    command = [sys.executable, "-m", "filmroom", "view", "--no-open-browser", "--lab", lab.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:") and httpx2.get(f"{url}/tests").is_success
            taken = cli("view", "--lab", lab.root, "--port", url.rpartition(":")[2])
            assert (taken.code, "Choose another --port" in taken.err) == (1, True)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
