"""The name that a policy is uploaded under, and what publish.sh is given."""

import json
import re
import shutil
from pathlib import Path

import pytest

from filmroom import FilmroomError
from filmroom.wire.jobs import PolicyBuild

KNOB = "[knobs.bar]\ndefault = 1\nlow = 0\nhigh = 9\n"
# The script of the first release, without its comments.
OLD_SCRIPT = """set -eu
image="filmroom-$(printf %s "$FILMROOM_NAME" | tr '[:upper:]' '[:lower:]')"
docker build --platform linux/amd64 --tag "$image-code" "$FILMROOM_SOURCE"
coworld upload-policy "$image" --name "$FILMROOM_NAME" --server "$FILMROOM_SERVER"
"""


def with_policy(lab, keys="", dockerfile="Dockerfile", text="FROM scratch\nCMD bot\n"):
    (lab.root / "policies/my-policy.toml").write_text(f'source = "my-policy"\n{keys}')
    (path := lab.root / "policies/my-policy" / dockerfile).parent.mkdir(exist_ok=True)
    path.write_text(text)
    return lab


def upload(lab, **knobs):
    return lab.add_policy("policies/my-policy.toml", knobs=knobs).label


def options(server):
    """What the last upload had beyond its image, name and server."""
    return server.calls("coworld", "upload-policy")[-1][7:]


def test_each_lab_gets_a_name_of_its_own_and_keeps_it(softmax, hosted, tmp_path):
    server = softmax(play=False)
    server.platform.add_policy("my-policy", PolicyBuild(source="# taken"), "bob")
    lab = with_policy(hosted(server, "a/Zoë's $(lab)"), KNOB)
    planned = lab.preview(budget=20)[0]["title"].split()[-1]
    name = (first := upload(lab)).removesuffix(":v1")
    assert re.fullmatch("ann-zoe-s-lab-[0-9a-f]{6}", name) and planned == f"{name}:v0"
    assert upload(with_policy(hosted(server, "b/Zoë's $(lab)"), KNOB)) != first

    tuned = lab.add_policy(first, knobs={"bar": 2}).label
    shutil.copytree(lab.root, tmp_path / "clone")
    clone, before = hosted(server, "clone"), len(server.calls("coworld"))
    assert (upload(clone), upload(clone, bar=2)) == (first, tuned)
    assert len(server.calls("coworld")) == before
    assert upload(clone, bar=3) == clone.policy("my-policy").label == f"{name}:v3"
    assert upload(hosted(server, "clone", hosted={"name": "chosen"})) == "chosen:v1"
    with pytest.raises(FilmroomError, match=r"hosted\.name: 'a b' cannot be a policy name"):
        hosted(server, "clone", hosted={"name": "a b"})


def test_a_stored_lab_keeps_its_name_and_its_script(softmax, hosted):
    server = softmax(play=False)
    lab = with_policy(hosted(server, hosted={"name": "my-policy"}), f'command = "bot"\n{KNOB}')
    (lab.root / "publish.sh").write_text(OLD_SCRIPT)
    assert upload(lab) == "my-policy:v1"
    [saved] = (lab.root / "record/hosted").glob("*.json")
    assert "sent_name" not in json.loads(saved.read_text())  # as the first release wrote it
    settings = lab.root / "filmroom.toml"
    settings.write_text(settings.read_text().replace('name = "my-policy"', ""))
    assert upload(hosted(server), bar=2) == "my-policy:v2"

    with pytest.raises(FilmroomError, match=r"does not pass on the \[publish\] table"):
        upload(with_policy(lab, "[publish]\nuse_llm = true"))
    (lab.root / "publish.sh").unlink()
    assert "repaired" in {each.state for each in hosted(server).doctor(hosted=True)}
    upload(with_policy(hosted(server), f"[publish]\nuse_llm = true\n{KNOB}"), bar=5)
    assert options(server) == ["--use-llm"]


def test_the_options_come_from_the_policys_file_and_stay_text(
    softmax, hosted, monkeypatch, tmp_path
):
    server, secret = softmax(play=False), f"s3cret \"$(touch {tmp_path}/run)\" 'x'\nmore"
    odd = f"it's $(touch {tmp_path}/run) `id` *"
    keys = f"""
        startup = {{ port = 8081, timeout_seconds = 90 }}
        [publish]
        dockerfile = "my image/Dockerfile"
        run = ["python", "-m", "{odd}"]
        use_llm = true
        llm_model = "a/b"
        secret_env = ["API_KEY"]
    """
    lab = with_policy(hosted(server), keys, "my image/Dockerfile")
    with pytest.raises(FilmroomError, match=r"the secret API_KEY\. Set that variable"):
        upload(lab)
    assert server.calls() == []
    monkeypatch.setenv("API_KEY", secret)
    upload(lab)
    assert options(server) == [
        *("--run", "python", "--run", "-m", "--run", odd),
        *("--startup-port", "8081", "--startup-path", "/healthz", "--startup-timeout", "90"),
        *("--use-llm", "--llm-model", "a/b", "--secret-env", f"API_KEY={secret}"),
    ]
    *_, dockerfile, context = server.calls("docker", "build")[0]
    assert Path(dockerfile) == Path(context, "my image/Dockerfile")
    assert not (tmp_path / "run").exists()
    assert "[secret]" in (lab.root / ".filmroom/commands/publish.log").read_text()
    assert not [p for p in lab.root.rglob("*") if p.is_file() and b"s3cret" in p.read_bytes()]
    assert "s3cret" not in str(lab.doctor(hosted=True))

    official = pytest.importorskip("coworld.cli")
    command = pytest.importorskip("typer").main.get_command(official.app).commands["upload-policy"]
    parsed = command.make_context("coworld", server.calls("coworld", "upload-policy")[-1][2:])
    assert ([*parsed.params["run"]], parsed.params["startup_port"]) == (["python", "-m", odd], 8081)


@pytest.mark.parametrize(
    ("keys", "dockerfile", "run"),
    [
        ('command = "node bot.js"', "CMD other", ["node", "bot.js"]),
        ('command = "{python} bot.py"', "cmd other", []),
        ('command = "/home/ann/.venv/bin/python3 bot.py"', "", ["python", "bot.py"]),
        ('command = "node bot.js"\npublish.run = []', "CMD other", []),
    ],
)
def test_the_command_is_passed_on_unless_it_is_for_this_machine(
    softmax, hosted, keys, dockerfile, run
):
    server = softmax(play=False)
    upload(with_policy(hosted(server), keys, text=f"FROM scratch\n{dockerfile}\n"))
    assert options(server)[1::2] == run


def test_a_player_file_is_uploaded_without_docker(softmax, hosted):
    server = softmax(play=False)
    upload(with_policy(hosted(server), 'file = "bot.wasm"', "bot.wasm"))
    [call] = server.calls()
    assert call[:3] == ["coworld", "upload-policy", "--file"] and call[3].endswith("/bot.wasm")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ('publish.secret_env = ["KEY=hunter2"]', "only the variable's name"),
        ('publish.secret_env = ["A"]\nenvironment.A = "hunter2"', "A is a secret"),
        ('publish.llm_model = "a/b"', "needs use_llm"),
        ('publish.dockerfile = "/Dockerfile"', "inside the policy's source"),
        ('publish.dockerfile = "../Dockerfile"', "there is no such file"),
        ('file = "Dockerfile"\npublish.use_llm = true', r"takes no \[publish\]"),
        ("startup = {}", r"needs a startup\.port"),
        ('environment.A = "x\\nRUN hunter2"', "has a line break"),
    ],
)
def test_what_cannot_be_uploaded_is_refused_before_any_build(softmax, hosted, keys, error):
    server = softmax(play=False)
    with pytest.raises(FilmroomError, match=error) as raised:
        upload(with_policy(hosted(server), keys))
    assert "hunter2" not in str(raised.value) and server.calls() == []
