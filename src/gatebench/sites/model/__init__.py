"""The model of a script, which is the same for every language. A front end builds it from a syntax tree."""
