"""The command line, with one module for each command.

Each parses its options, calls the engine, hands the report to `reports`, and returns its exit code.
"""
