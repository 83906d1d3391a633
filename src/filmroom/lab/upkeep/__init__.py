"""Looking after a lab: finding and repairing damage, and pruning old evidence."""
