import pytest

HEADER = "episode_id,slot,policy_name,role,score,win,tasks"
LINES = [
    "e1,0,zoë,crew,1.5,true,8",
    "e1,1,b,imposter,0,false,",
    "e2,0,zoë,unknown,0,false,0",
    "e2,1,b,crew,0,false,0",
]
PLAIN = "\n".join([HEADER, *LINES]) + "\n"
SEATS = [
    ("zoë", "crew", 1.5, True, 8, None),
    ("b", "imposter", 0, False, None, None),
    ("zoë", None, 0, False, 0, "no_show"),
    ("b", None, 0, False, 0, None),
]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", ";").replace("1.5", "1,5").encode("cp1252"),
        (
            "League, July\n\n"
            + PLAIN.replace(HEADER, "Episode ID, Slot, Policy, Role, Score, Win, Tasks")
            + ",,,,,,\n"
        ).encode(),
        PLAIN.replace("imposter", "Impostor")
        .replace("crew", "CREWMATE")
        .replace("true", "TRUE")
        .encode(),
    ],
    ids=["plain", "mark and CRLF", "UTF-16 tabs", "semicolons", "title and empty rows", "spelling"],
)
def test_a_table_reads_the_same_however_it_was_saved(lab, tmp_path, content):
    (tmp_path / "seats.csv").write_bytes(content)
    assert lab.import_episodes(tmp_path / "seats.csv").imported == 2
    found = lab.sql(
        "SELECT policy, role, score, win, tasks, failure FROM seats ORDER BY episode_id, slot"
    )
    assert [tuple(row.values()) for row in found.to_pylist()] == SEATS


@pytest.mark.parametrize(
    ("old", "new", "cause", "imported"),
    [
        ("role", "team", "lacks the column role", 0),
        ("1.5", "many", "line 2: score is 'many'", 1),
        ("1.5", '"1,500"', "thousands or decimals", 1),
        ("imposter", "pilot", "'pilot' is neither", 1),
        ("e1,1", "e1,0", "given twice", 1),
    ],
)
def test_what_cannot_be_read_is_named(lab, tmp_path, old, new, cause, imported):
    (tmp_path / "seats.csv").write_text(PLAIN.replace(old, new))
    report = lab.import_episodes(tmp_path / "seats.csv")
    assert (report.imported, cause in report.skipped[0].reason) == (imported, True)


def test_two_tables_that_number_their_games_alike_are_both_kept(lab, tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN)
    (tmp_path / "b.csv").write_text(PLAIN.replace("zoë", "yan"))
    first, again = (lab.import_episodes(tmp_path / "a.csv", tmp_path / "b.csv") for _ in range(2))
    assert (first.imported, again.imported, again.duplicates) == (4, 0, 4)
