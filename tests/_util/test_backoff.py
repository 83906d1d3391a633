from itertools import islice

from filmroom._util.backoff import backoff


def test_pauses_double_up_to_the_longest_and_jitter_only_lengthens_them():
    pauses = list(islice(backoff(0.5, 3), 5))
    for pause, plain in zip(pauses, [0.5, 1, 2, 3, 3], strict=True):
        assert plain <= pause <= 1.1 * plain
    assert pauses[3] != pauses[4]
