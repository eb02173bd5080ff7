#!/bin/sh
# Every link that leaves the site uses https.

set -- posts/*.md
if [ ! -f "$1" ]; then
    echo "could not look: no posts"
    exit 3
fi

grep -Hn 'http://' "$@" | while IFS=: read -r post line _; do
    echo "$post:$line insecure link"
    exit 1
done
echo "OK: $# posts"
