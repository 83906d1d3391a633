"""One registered test: its plan, registration, smoke run, verdict and promotion."""
