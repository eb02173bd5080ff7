"""What gatebench knows of each language. Importing it loads no parser.

To add a language, write a package here that defines a `Language`, name it in `all_languages.py`, and write
its front end in `gatebench.sites`.
"""
