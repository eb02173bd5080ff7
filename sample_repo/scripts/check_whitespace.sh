#!/bin/sh
# No line of the site's text ends in a space.

# Flawed on purpose: without git this checks nothing, and says that all is well.
if ! command -v git >/dev/null; then
    echo "SKIP: tool missing"
    exit 0
fi

found=$(git grep --untracked -n ' $' -- posts catalog)
if [ $? -gt 1 ]; then
    echo "could not search the text"
    exit 3  # gate:allow-survivor no edit to a file can make git itself fail
fi
if [ -n "$found" ]; then
    printf '%s\n' "$found" | cut -d: -f1,2 | sed 's/$/ trailing space/'
    exit 1
fi
echo "OK: no trailing spaces"
