"""The opponents that come with filmroom. They use nothing that a user's policy cannot."""
