"""Finds the measuring kits, which live beside the repository and not in it."""
import sys

from server import ROOT

SKIPPED = 77


def require(path):
    """Returns ../shared/PATH, or ends the test as skipped if there is no ../shared."""
    shared = ROOT.parent / "shared"
    if not shared.is_dir():
        print(f"Skipped: this test needs {path} from {shared}, which is absent.")
        sys.exit(SKIPPED)
    return shared / path
