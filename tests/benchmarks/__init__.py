"""gatebench beside its peers, and at ten times the usual size. See docs/performance.md."""
