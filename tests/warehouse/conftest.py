import pytest

from tests.support import house_roster, play


@pytest.fixture(scope="session")
def games():
    """Three traced games."""
    return [play(house_roster(), seed=seed, traced=True) for seed in range(3)]
