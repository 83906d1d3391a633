"""Questions over the warehouse. Each returns typed results, never printed text."""
