"""How filmroom begins what it adds to a seat's log, which only its owner may read."""

FAULT_HEADING, WARNING_HEADING = "Seat faulted:", "filmroom warning: this policy"
