"""What suggests the next hypothesis. A plug-in needs only these names; see docs/optimize.md."""

from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.proposers.protocol import Attempt, Proposal, Proposer, Turn

__all__ = ["Attempt", "Hypothesis", "Proposal", "Proposer", "Turn"]
