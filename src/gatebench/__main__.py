"""`python -m gatebench`"""

from gatebench.cli.main import main

main()
