"""The soak in short, and its verdict on runs that should fail."""
import importlib
import re
import subprocess
import sys
import unittest
from contextlib import closing
from tempfile import TemporaryDirectory

from server import ROOT

sys.path.append(str(ROOT / "bench"))
soak = importlib.import_module("soak")


class Soak(unittest.TestCase):
    def test_a_short_run(self):
        done = subprocess.run([sys.executable, "-B", soak.__file__, "--seconds", "10"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_every_route_is_used_before_the_first_sample(self):
        def routes(traffic):
            return set(re.findall(rb'method="[^"]*",route="[^"]*"', traffic.call("GET", "/metrics", 200)))
        with TemporaryDirectory() as folder, soak.serving_in(folder, soak.CONFIG) as (port, _):
            with closing(soak.Traffic(port)) as traffic:
                at_first = routes(traffic)
                for _ in range(40):
                    traffic.round()
                self.assertGreater(len(at_first), 20)
                self.assertEqual(routes(traffic), at_first)

    def test_growth_fails_and_a_warm_up_does_not(self):
        def failures(name, value_at):
            samples = [dict.fromkeys(soak.SLACK | soak.CEILINGS, 1) | {name: value_at(at)} for at in range(40)]
            return [why.partition(":")[0] for passed, why in soak.judge(samples, soak.SLACK) if not passed]
        for name in soak.SLACK:
            self.assertEqual(failures(name, lambda at: at), [name])
            self.assertEqual(failures(name, lambda at: 10 * min(at, 20)), [])
        for name, ceiling in soak.CEILINGS.items():
            self.assertEqual(failures(name, lambda at: ceiling + (at == 5)), [name])


if __name__ == "__main__":
    unittest.main()
