"""The loop on a remote platform: uploaded versions, and batches in place of planned episodes."""
