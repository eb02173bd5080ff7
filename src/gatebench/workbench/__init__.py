"""The live state of a suite, for the interface and for `watch`. Start at `bench.Workbench`."""
