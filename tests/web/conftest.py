import pytest

from tests.loop.conftest import casino  # noqa: F401 (a fixture)
from tests.web.support import client_of


@pytest.fixture(scope="session")
def real(real_lab):
    """A client of `filmroom view` on the reference episodes."""
    with client_of(real_lab) as client:
        yield client


@pytest.fixture(scope="session")
def tested_lab(common_lab):
    """A lab with one short test, of a change to the code and to a knob."""

    def fill(lab):
        source = (lab.root / "policies/starter.py").read_text()
        (lab.root / "edited.py").write_text(source + "# <b>one more line</b>\n")
        variant = {"policy": "edited.py", "knobs": {"stalk_ticks": 400}}
        claim = {"pattern": "Seen.", "mechanism": "Why.", "prediction": {"null": "No."}}
        lab.new_hypothesis(
            "h", claim | {"change": {"variants": [variant]}, "data": {"episodes": 80}}
        )
        lab._parts.context.campaign(seed=1)
        lab.register("h")
        lab.test("h")

    return common_lab("tested", fill)


@pytest.fixture(scope="session")
def tested(tested_lab):
    with client_of(tested_lab) as client:
        yield client
