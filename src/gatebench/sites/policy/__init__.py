"""The rules that decide what is a site, in every language."""
