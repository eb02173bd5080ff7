"""`--format json`: one document on stdout."""

import json
import re

from gatebench.reports.output import emit
from gatebench.reports.presenter import Presenter
from gatebench.trials.backend import get_used_backend


def write(presenter: Presenter) -> None:
    sandbox = {"sandbox": get_used_backend()} if presenter.names_sandbox else {}
    text = json.dumps(
        {"version": 1, **sandbox, **presenter.json_fields()}, indent=presenter.json_indent, default=str
    )
    # A CI runner obeys `##[` and `##vso[` anywhere in its log. With the escape, it is the same JSON.
    emit(re.sub(r"##(?=(?:vso)?\[)", r"#\\u0023", text))
