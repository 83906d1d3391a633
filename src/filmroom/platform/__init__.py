"""Where episodes are played and kept: one protocol, over HTTP or on this machine."""
