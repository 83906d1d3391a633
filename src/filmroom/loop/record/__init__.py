"""The lab's `record/` folder: every campaign, registration, verdict and promotion."""
