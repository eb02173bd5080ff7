"""Access to the repository: git, its files, and the folder where gatebench keeps its state."""
