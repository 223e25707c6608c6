"""Runs the commands that a page of the manual marks as tested."""
import os
import re
import subprocess

from server import PATIENCE

MARKER = "<!-- tested -->"
ADDRESS = "127.0.0.1:8778"
# A server in the background must be the job itself, or the trap would kill only its shell.
PRELUDE = """berth() { if [[ $1 == serve ]]; then exec "$PROGRAM" "$@"; fi; "$PROGRAM" "$@"; }
trap 'jobs -p | xargs -r kill; wait' EXIT
"""


def run_commands(page, berth, cwd, stands_for, environment=None, before="", timeout=PATIENCE):
    """`stands_for` replaces the page's addresses and paths. Fails unless all succeed; returns what they print."""
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text().partition(MARKER)[2], re.M | re.S)
    assert blocks, f"{page.name} has no commands after {MARKER}"
    script = "".join(blocks)
    for example, real in stands_for.items():
        script = script.replace(example, str(real))
    hosts = set(re.findall(r"(?:https?://|(?=localhost))([\w.:-]+)", script))
    assert all(host in str(stands_for.values()) for host in hosts), "an example may call the test's own servers only"
    script = f"{PRELUDE}{before}{script}"
    environment = os.environ | {"no_proxy": "127.0.0.1", "PROGRAM": str(berth)} | (environment or {})
    done = subprocess.run(["bash", "-xeo", "pipefail", "-c", script], cwd=cwd, env=environment, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    assert done.returncode == 0 and '"errors"' not in done.stdout, done.stdout + done.stderr
    return done.stdout


def run_guide(page, server, berth, cwd):
    """For a page that speaks of the server at its default address."""
    output = run_commands(page, berth, cwd, {ADDRESS: server.address}, {"BERTH_URL": "http://" + server.address})
    # A pipe may have hidden an error's body.
    assert not re.search(r" [45]\d\d [\d.]+ms|refused with", server.log), server.log
    return output
