"""One front end a language. Each builds the model of a script, and writes the edits at its sites."""
