"""Analysis of the episodes in the warehouse. Functions return typed results, and never print."""
