"""`gatebench schema`"""

import json

import click
import msgspec

from gatebench.reports.output import emit
from gatebench.suite.schema import Config


@click.command()
def command() -> None:
    """Print the JSON Schema of gatebench.toml, for editors.

    \b
    Examples:
      gatebench schema > gatebench.schema.json
      then begin gatebench.toml with:  #:schema ./gatebench.schema.json
    """
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Config)}
    emit(json.dumps(json.loads(msgspec.json.encode(schema)), indent=2))
