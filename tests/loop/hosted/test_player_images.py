"""What `docker build` is given for a lab from `init --player`."""

from pathlib import Path

import pytest

from filmroom import Lab
from filmroom.loop.confirm.run import Confirmer
from filmroom.policies.files import read_policy_file, write_policy_file
from tests.games.crewrift.league_player.players import AALN, CREWBORG, LAB, made, setting, write

PLAYER = 'import os\nURL = os.environ.get("COWORLD_PLAYER_WS_URL")\n'
BASE = "FROM python:3.99\nWORKDIR /app\n"
INSTALL = "RUN pip install -r requirements.txt\n"


def uploaded(server, root, player, **options):
    """Uploads a new lab's player as `confirm` does, and returns its build."""
    Lab.init(root, player=player, server=server.url, confirm=True, **options).close()
    with Lab(root) as lab, Lab(root, hosted=True) as hosted:
        assert {each.state for each in lab.doctor(hosted=True)} == {"ok"}
        local, half = lab._parts, hosted._parts
        confirmer = Confirmer(local.context, half.uploading_context, local.confirmations, print)
        assert confirmer.campaign([]).start.startswith("ann-")
        return lab.policy("champion").build


@pytest.mark.parametrize(
    ("dockerfile", "steps", "files", "context"),
    [
        (
            "Dockerfile",
            f'COPY . .\n{INSTALL}ENTRYPOINT ["./run.sh"]',
            "player.py requirements.txt run.sh train.sh",
            "Dockerfile player.py requirements.txt run.sh",
        ),
        (
            "docker/Dockerfile",
            f"COPY requirements.txt .\n{INSTALL}COPY src/ .\nCMD python player.py",
            "src/player.py requirements.txt notes.txt",
            "src/player.py requirements.txt",
        ),
        (
            "Dockerfile",
            "COPY . .\nRUN pip install .\nENV PYTHONPATH=/app/src\nCMD python -m player",
            "src/player.py pyproject.toml README.md train.py",
            "Dockerfile src/player.py pyproject.toml README.md",
        ),
        (
            "Dockerfile",
            f"FROM x AS a\nCOPY uv.lock .python-version .\n{BASE}COPY *.py .\nCMD python player.py",
            "player.py uv.lock .python-version .env",
            "Dockerfile player.py uv.lock .python-version",
        ),
        (
            "lab/bot/image/Dockerfile",
            "COPY init.py lab/__init__.py\nCOPY bot lab/bot\nCMD python -m lab.bot.player",
            "lab/__init__.py lab/bot/player.py lab/other/a.py",
            "init.py bot/player.py bot/image/Dockerfile",
        ),
    ],
)
def test_the_build_gets_all_that_the_dockerfile_copies(
    softmax, tmp_path, dockerfile, steps, files, context
):
    texts = {name: PLAYER * name.endswith("player.py") for name in files.split()}
    texts |= {"run.sh": "#!/bin/sh\nexec python player.py\n"} if "run.sh" in texts else {}
    player = write(tmp_path / "checkout", texts | {dockerfile: BASE + steps})
    server = softmax(play=False)
    build = uploaded(server, tmp_path / "lab", player)
    assert server.context() == {*context.split()}
    assert (server.folder / "built").read_text() == BASE + steps
    assert "PYTHONPATH" not in (server.folder / "Dockerfile").read_text()
    assert read_policy_file(write_policy_file("again", build, tmp_path / "out")) == build


def test_what_the_image_needs_and_cannot_have_is_named(tmp_path):
    dockerfile = f"{BASE}COPY player.py .env made.whl ./\nCMD python player.py"
    player = write(tmp_path / "bot", {"Dockerfile": dockerfile, "player.py": PLAYER, ".env": "A=1"})
    build, _, told = made(tmp_path / "lab", player)
    assert {*build.files()} == {"Dockerfile", "player.py"}
    assert ".env, which may hold a secret" in told and "made.whl, which is not in the" in told


@pytest.mark.parametrize(
    ("step", "requirement", "left_out"),
    [
        ("ARG GITHUB_TOKEN=hunter2", "", {"Dockerfile", "requirements.txt"}),
        ("ENV API_KEY hunter2", "", {"Dockerfile", "requirements.txt"}),
        ("RUN fetch --password hunter2", "", {"Dockerfile", "requirements.txt"}),
        ("", "--index-url https://me:hunter2@index", {"requirements.txt"}),
        ("ARG TOKEN\nENV TOKEN=$TOKEN", "auth==1.0\ngit+ssh://git@host/a", set()),
    ],
)
def test_a_secret_in_the_images_steps_is_not_stored(tmp_path, step, requirement, left_out):
    dockerfile = f"{BASE}{step}\nCOPY . .\n{INSTALL}CMD python player.py"
    files = {"Dockerfile": dockerfile, "player.py": PLAYER, "requirements.txt": requirement}
    build, _, told = made(tmp_path / "lab", write(tmp_path / "bot", files))
    assert {*build.files()} == {*files} - left_out
    assert ("may hold a secret" in told) == bool(left_out)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "copied"),
    [
        (LAB, ["crewrift_init.py", "crewborg/coworld/policy_player.py"]),
        (CREWBORG, ["crewborg/coworld/policy_player.py"]),
        (AALN, ["requirements.txt", "players/crewrift/crewborg/coworld/policy_player.py"]),
    ],
)
def test_the_public_players_can_be_uploaded(softmax, tmp_path, folder, copied):
    player, python = (
        Path(setting("FILMROOM_TEST_PLAYERS"), folder),
        setting("FILMROOM_TEST_PLAYERS_PYTHON"),
    )
    server = softmax(play=False)
    uploaded(server, tmp_path / "lab", player, python=python)
    assert server.context() >= {*copied}
    assert "--run" not in server.calls("coworld", "upload-policy")[-1]
