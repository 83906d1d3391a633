"""Each file that people write gives the same result, however they saved or spelt it."""

import json
import re

import pytest

from filmroom import InputError
from filmroom._util.files import decode_text, read_json, read_text
from filmroom._util.system import tell_once
from filmroom.games.crewrift.config import playable_config
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.settings import Settings
from filmroom.policies.files import read_policy_file
from filmroom.warehouse.episode import read_episode
from filmroom.warehouse.rosters import read_roster
from filmroom.warehouse.rows import participants
from filmroom.warehouse.seat_tables import open_seat_table
from filmroom.wire.documents import spelt_for
from filmroom.wire.requests import BatchRequest
from tests.support import GAME, episode_row, results, write_episode

ROW = episode_row(["zoë:v1"] * 2 + ["rival:v12"] * 6, status="failed", failed_policy_index=1)
RESULTS = results(names=["zoë"] * 2 + ["rival"] * 6)
SETTINGS = """game = "crewrift"
platform = "local"
[goal]
sentence = "Win at the café"
shape = "league"
policy = "starter"
effect = 0.25
keep = [{ metric = "kills", margin = 0.25 }]
[fields.house]
opponents = ["sleuth"]
[eval]
decision_seconds = 0.25
salted = true
"""
HYPOTHESIS = """pattern = "Déjà vu"
[change]
variants = [{ knobs = { patience = 0.25, bold = true } }]
[prediction]
direction = "down"
effect = 0.25
[data]
min_blocks = 99
"""
POLICY = """command = "{python} café.py"
[knobs.patience]
default = 0.25
low = 0
high = 1
"""
SEATS = """episode_id,slot,policy_name,version,role,score,win
e1,0,zoë,1,crew,0.25,true
e1,1,rival,12,imposter,1250.5,false
"""


def as_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


def episode(path):
    folder = write_episode(path.parent, ROW, RESULTS)
    path.replace(folder / path.name)
    account = read_episode(folder, GAME)
    return account.episode, account.seats


def games_in(path):
    with open_seat_table(path, GAME) as rows:
        return list(rows.games({}))


def seated(path):
    roster = read_roster(path)
    return {slot: one.policy for slot, one in participants(*roster.rows.values()).items()}


def request(path):
    return BatchRequest.model_validate(spelt_for(BatchRequest, read_json(path)))


BODY = {"title": "café", "num_episodes": 2, "roster": [{"player": {"policy_ref": "a:v1"}}]}
FILES = {
    "seats.csv": (SEATS, games_in),
    "roster.csv": (SEATS, seated),
    "roster.json": (as_json({"episodes": [ROW]}), seated),
    "results.json": (as_json(RESULTS), episode),
    "episode.json": (as_json(ROW), episode),
    "request.json": (as_json(BODY), request),
    "filmroom.toml": (SETTINGS, Settings.read),
    "hypothesis.toml": (HYPOTHESIS, Hypothesis.read),
    "policy.toml": (POLICY, read_policy_file),
    "policy.py": ("# café\nclass Mine(Policy):\n    pass\n", read_text),
    "metric.sql": ("-- about: Tâches\nSELECT 1\n", read_text),
}


def upper(pattern):
    return lambda text: re.sub(pattern, lambda found: found[0].upper(), text)


def camel_keys(text):
    return re.sub(r'_(\w)(?=\w*("?:| =))', lambda found: found[1].upper(), text)


def european(text):
    return text.replace(",", ";").replace("0.25", "0,25").replace("1250.5", "1.250,5")


# The endings of the files that a form applies to, and the change.
FORMS = {
    "mark and CRLF": ("", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
    "UTF-16": ("", lambda text: text.encode("utf-16")),
    "UTF-16 with no mark": ("", lambda text: text.encode("utf-16-le")),
    "big-endian UTF-16": ("", lambda text: text.encode("utf-16-be")),
    "Windows-1252": ("", lambda text: text.encode("cp1252")),
    "empty lines": (("csv", "json", "toml"), lambda text: text.replace("\n", "\n \n")),
    "tabs": ("csv", lambda text: text.replace(",", "\t")),
    "semicolons and decimal commas": ("csv", european),
    "title and empty rows": ("csv", lambda text: f"League; July\n,,\n{text},,,,,,\n"),
    "column names": ("csv", lambda text: text.replace("episode_id,slot", "Episode ID, SEAT")),
    "values": ("csv", upper("crew|imposter|true|false")),
    "versions as decimals": ("csv", lambda text: text.replace(",12,", ",12.0,")),
    "accents as macOS stores them": ("csv", lambda text: text.replace("ë", "e\u0308")),
    "roles": (
        ("seats.csv", "results.json"),
        lambda text: text.replace("imposter", "Impostor").replace("crew", "crewmate"),
    ),
    "JSON keys": ("json", upper(r'"\w+":|"failed"')),
    "camel case": (("json", "toml"), camel_keys),
    "numbers as text": (
        ("episode.json", "roster.json"),
        lambda text: re.sub(r'("(?:position|version)": )(\d+)', r'\1"\2.0"', text),
    ),
    "TOML keys": ("toml", upper(r'(?m)^\w+ =|^\[\w+|"(league|local|down)"|true')),
    "decimal commas": ("toml", lambda text: text.replace("0.25", "0,25")),
    "quoted decimal commas": (
        ("filmroom.toml", "hypothesis.toml"),
        lambda text: text.replace("effect = 0.25", 'effect = "0,25"'),
    ),
    "curly quotes": ("toml", lambda text: re.sub('"(.*?)"', r"“\1”", text)),
}


def read(folder, name, content):
    folder.mkdir()
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return FILES[name][1](folder / name)


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_file_reads_as_the_plain_one(tmp_path, name):
    text = FILES[name][0]
    plain = read(tmp_path / "plain", name, text)
    for form, (endings, change) in FORMS.items():
        if name.endswith(endings):
            assert read(tmp_path / f"{form} [é]*", name, change(text)) == plain, form


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (
            "seats.csv",
            lambda t: t.replace("zoë", "太郎").encode("cp932") + b"\x81@",
            "unknown encoding",
        ),
        ("seats.csv", lambda t: t.encode("utf-16")[:-1], "damaged.*Save it as UTF-8"),
        ("seats.csv", lambda t: t.replace("0.25", "0,25"), "line 2 has more cells.*quotes"),
        ("seats.csv", lambda t: t.replace("role", "rolle"), "role. Is 'rolle' misspelt"),
        ("seats.csv", lambda t: t.replace("version", "Win"), "twice, as 'Win' and 'win'"),
        ("seats.csv", lambda t: b"PK\3\4", "Save the table as CSV"),
        ("roster.csv", lambda t: t.replace("zoë", ""), "roster.csv, line 2 lacks"),
        ("roster.csv", lambda t: t.partition("\n")[0], "no rows"),
        ("roster.csv", lambda t: t.replace("e1,1", 'e1,"1,000"'), "Write 1000 or 1.000"),
        ("roster.csv", lambda t: european(t).replace("e1;1", "e1;1.000"), "thousands or"),
        ("request.json", lambda t: t.replace(": 2", ": 2,5"), "decimal point"),
        ("request.json", lambda t: t.replace(": 2", ": True"), "lower case"),
        ("request.json", lambda t: t[:-2] + ",}", "Remove the comma"),
        ("request.json", lambda t: "My request\n" + t, "Remove any title"),
        ("filmroom.toml", lambda t: t + "seats = 4,000", "line 14: 4,000 may be thousands"),
        ("filmroom.toml", lambda t: t.replace("effect", "Efect"), "Did you mean effect"),
        ("filmroom.toml", lambda t: 'GAME = "x"\n' + t, "'game' is there twice"),
        ("filmroom.toml", lambda t: "My lab\n" + t, "start a title or a note with #"),
        ("filmroom.toml", lambda t: t.replace('"league"', "league"), "double quotes"),
        ("policy.toml", lambda t: 'source = "C:\\Users\\me"\n' + t, "single quotes"),
        ("hypothesis.toml", lambda t: t.replace("[data]", "[dta]"), "Did you mean data"),
    ],
)
def test_an_ambiguous_or_broken_form_is_refused_with_its_cause(tmp_path, name, change, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "files", name, change(FILES[name][0]))


def test_the_plain_forms_hold_the_right_values(tmp_path):
    [(_, _, account, *_)] = read(tmp_path / "table", "seats.csv", SEATS)
    assert [(s["policy"], s["role"], s["score"], s["win"]) for s in account.seats] == [
        ("zoë:v1", "crew", 0.25, True),
        ("rival:v12", "imposter", 1250.5, False),
    ]
    assert decode_text("“São João” – ñ€".encode("cp1252"), "it") == "“São João” – ñ€"


@pytest.mark.parametrize(
    "content",
    [
        SEATS.encode("cp1252"),
        SEATS.replace("zoë", "Зоя").encode("cp1251"),
        SEATS.replace("zoë", "Michała").encode("cp1250"),
        SEATS.encode().replace(b"rival", "rivé".encode("cp1252")),
    ],
    ids=["Western", "Cyrillic", "Polish", "mixed"],
)
def test_a_code_page_is_never_guessed_in_silence(caplog, content):
    tell_once.cache_clear()
    assert decode_text(content, "seats.csv") == content.decode("cp1252")
    [warning] = caplog.messages
    assert "seats.csv is not UTF-8, so it was read as Windows-1252" in warning


@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        "Zoë",
        "Зоя",
        "太郎",
        "\x1b[1mZoë",
        "a\fb",
        "# coding: cp1252\né",
        "a" * 300_000 + "é",
    ],
    ids=lambda text: ascii(text[-9:]),
)
def test_utf8_is_always_read_as_utf8(caplog, text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert decode_text(text.encode(encoding), "it") == text
    assert caplog.messages == []


def test_a_faulty_seat_table_in_a_folder_is_reported_and_other_tables_are_not(lab, tmp_path):
    (folder := tmp_path / "league").mkdir()
    (folder / "commas.csv").write_text(SEATS.replace("0.25", "0,25"))
    (folder / "names.csv").write_text(SEATS.replace("zoë", "Ťapka"), "cp1250")
    (folder / "shopping.csv").write_text("чай,2\nщи,1,5\n", "cp1251")
    commas, names = lab.import_episodes(folder).skipped
    assert ("more cells" in commas.reason, "unknown encoding" in names.reason) == (True, True)


def test_mending_a_line_of_toml_leaves_its_text_alone(tmp_path):
    line = 'data = { activation = "x = 1,5, True “y”", salted = TRUE } # = 1,000'
    data = read(tmp_path / "files", "hypothesis.toml", line).data
    assert (data.activation, data.salted) == ("x = 1,5, True “y”", True)


def test_a_game_config_takes_any_case_and_refuses_a_slip_that_the_game_would_ignore():
    config = playable_config(
        {"kill_cooldown_ticks": 9, "SLOTS": [{"Role": "Crewmate"}], "novel": 1}
    )
    assert (config.kill_cooldown_ticks, config.slot_table()[0].role) == (9, 0)
    with pytest.raises(InputError, match="Did you mean killCooldownTicks"):
        playable_config({"killCooldown": 9})


def test_the_commands_take_such_files_in_a_lab_with_an_awkward_name(cli, tmp_path):
    lab = tmp_path / "é l[a]b *?"
    assert cli("init", lab).code == 0
    text = upper(r'(?m)^\w+ =|"(crewrift.*|lantern|league|local)"')(
        (lab / "filmroom.toml").read_text()
    )
    (lab / "filmroom.toml").write_text(text.replace("0.10", "0,10"), "utf-16-le")
    (lab / "seats [1].CSV").write_text(european(SEATS), "cp1252")
    assert cli("--lab", lab, "import", lab / "seats [1].CSV").code == 0
    rows = cli("--lab", lab, "sql", "SELECT policy, score FROM seats ORDER BY slot", "--json").json
    assert rows == [{"policy": "zoë:v1", "score": 0.25}, {"policy": "rival:v12", "score": 1250.5}]
    body = {"NumEpisodes": 2, "Roster": [{"Player": {"policyRef": "sleuth:v1"}}] * 8}
    (lab / "body.json").write_text(json.dumps(body), "utf-16")
    assert (
        cli("--lab", lab, "xp-request", "create", lab / "body.json", "--json").json["episode_count"]
        == 2
    )
