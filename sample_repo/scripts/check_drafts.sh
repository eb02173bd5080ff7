#!/bin/sh
# Nothing is published with a note to self still in it.

set -- posts/*.md
if [ ! -f "$1" ]; then
    echo "could not look: no posts"
    exit 3
fi

# git grep exits 1 for "no match". Any other failure is no answer.
git --no-pager grep --untracked -n -w -e TODO -e FIXME -- "$@"
case $? in
    0) exit 1 ;;
    1) echo "OK: $# posts" ;;
    *) echo "could not search the posts"; exit 3 ;;
esac
