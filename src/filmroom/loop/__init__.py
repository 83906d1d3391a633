"""The experiment record, and the loop that drives play and study."""
