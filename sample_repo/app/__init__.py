"""The Allotment Almanac: a small static site."""
