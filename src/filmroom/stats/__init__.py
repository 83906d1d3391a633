"""Pure functions over arrays: estimate, bound, plan, decide, rate. No game and no storage."""
