"""Finds the measuring kits, which live beside the repository and not in it."""
import sys

from server import ROOT

SKIPPED = 77

KITS = ROOT.parent / "shared"


def require(path):
    """Returns a path within the kits, or ends the test as skipped if they are absent."""
    if not KITS.is_dir():
        print(f"Skipped: this test needs {path} from {KITS}, which is absent.")
        sys.exit(SKIPPED)
    return KITS / path


if __name__ == "__main__":
    sys.exit(not KITS.is_dir())
