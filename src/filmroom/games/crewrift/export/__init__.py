"""Writing a built-in policy, with the client, as a folder that plays in the league."""
