"""The audit: it finds out whether a gate can fail, by editing what the gate reads in a sandbox."""
