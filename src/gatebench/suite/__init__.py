"""What the repository declares: config, registry and edits to them."""
