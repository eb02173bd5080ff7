"""The Textual workbench: a view of the engine, which judges nothing itself."""
