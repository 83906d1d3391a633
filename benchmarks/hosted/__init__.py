"""filmroom's evidence commands beside the official CLI's, against one loopback mock."""
