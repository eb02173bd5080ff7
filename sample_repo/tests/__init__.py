"""The tests of the app, and of the gates."""
