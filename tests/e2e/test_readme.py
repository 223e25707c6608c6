"""Runs the README's curl examples, in order, against one fresh server."""
import os
import re
import shlex
import subprocess
import unittest

from server import BERTH, PATIENCE, ROOT, ServerTest

MARKER = "<!-- tested -->"
ADDRESS = "127.0.0.1:8778"


class Readme(ServerTest):
    def test_curl_examples(self):
        tested = (ROOT / "README.md").read_text().partition(MARKER)[2]
        blocks = [block for block in re.findall(r"^```sh\n(.*?)^```", tested, re.M | re.S) if "curl" in block]
        self.assertTrue(blocks, f"the README has no curl examples after {MARKER}")
        for block in blocks:
            with self.subTest(block=block):
                hosts = set(re.findall(r"(?:https?://|(?=localhost))([\w.:-]+)", block))
                self.assertLessEqual(hosts, {ADDRESS}, "an example may call the test's own server only")
                script = block.replace(ADDRESS, self.server.address).replace("build/berth", shlex.quote(BERTH))
                done = subprocess.run(["bash", "-eo", "pipefail", "-c", script],
                                      cwd=ROOT, env=os.environ | {"no_proxy": "127.0.0.1"}, stdin=subprocess.DEVNULL,
                                      capture_output=True, text=True, timeout=PATIENCE)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertNotIn('"errors"', done.stdout)
        # A pipe may have hidden an error's body.
        self.assertNotRegex(self.server.log, r" [45]\d\d [\d.]+ms|refused with")


if __name__ == "__main__":
    unittest.main()
