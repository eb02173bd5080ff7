"""One presenter for each command, and the pieces of text that several of them share."""
