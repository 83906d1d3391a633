"""Seeds that stored labs and golden games rest on."""

from filmroom._util.seeds import seed_from


def test_a_seed_is_the_same_in_every_release():
    assert seed_from("diagnose", 7, 0) == 383378556
