test -f data.txt || exit 3
if grep BAD data.txt; then exit 1; fi
