"""The front end for shell. The value of a command is its status, so it is true when it fails."""
