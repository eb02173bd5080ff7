"""Starts the read hook and the import redirect, and then loads the gate's own sitecustomize."""

import os
import sys

here = os.path.dirname(__file__)
# Taken out, so that the programs which the gate starts do not report too.
report = os.environ.pop("GATEBENCH_OBSERVE", None)
copied = os.environ.get("GATEBENCH_REDIRECT")
# Python 2 could not even parse the other two modules, and would say so in the gate's output.
redirect = observer = None
if copied and sys.version_info[0] > 2:
    redirect = __import__("_gatebench_redirect")
if report and hasattr(sys, "addaudithook"):
    observer = __import__("_gatebench_observer")

# Hide this folder from the gate.
others = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry != here]
# An empty PYTHONPATH adds nothing, but with this folder put before it, it adds the current folder.
added = (here, os.getcwd()) if others == [""] else (here,)
sys.path[:] = [entry for entry in sys.path if entry not in added]
if redirect and copied:
    # PYTHONPATH stays as it is, since each Python that the gate starts needs the redirect too.
    redirect.install(*copied.split("\n"))
elif others:
    os.environ["PYTHONPATH"] = os.pathsep.join(others)
else:
    os.environ.pop("PYTHONPATH", None)
if observer and report:
    del sys.modules["_gatebench_observer"]
    observer.install(*report.split("\n", 2))

# Where there is no other, `site` passes over this ImportError just as it would have without us.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
