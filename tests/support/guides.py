"""Runs the commands that a page of the manual marks as tested."""
import os
import re
import subprocess

from server import PATIENCE

MARKER = "<!-- tested -->"
ADDRESS = "127.0.0.1:8778"


def run_guide(page, server, berth, cwd):
    """Fails unless every command succeeds. Returns what they print."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text().partition(MARKER)[2], re.M | re.S)
    assert blocks, f"{page.name} has no commands after {MARKER}"
    script = "".join(blocks)
    hosts = set(re.findall(r"(?:https?://|(?=localhost))([\w.:-]+)", script))
    assert hosts <= {ADDRESS}, "an example may call the test's own server only"
    environment = os.environ | {"no_proxy": "127.0.0.1", "BERTH_URL": "http://" + server.address, "PROGRAM": str(berth)}
    script = 'berth() { "$PROGRAM" "$@"; }\n' + script.replace(ADDRESS, server.address)
    done = subprocess.run(["bash", "-xeo", "pipefail", "-c", script], cwd=cwd, env=environment, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0 and '"errors"' not in done.stdout, done.stdout + done.stderr
    # A pipe may have hidden an error's body.
    assert not re.search(r" [45]\d\d [\d.]+ms|refused with", server.log), server.log
    return done.stdout
