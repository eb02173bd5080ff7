"""Takes the steps of a job apart into commands, and makes a gate of each one that checks."""
