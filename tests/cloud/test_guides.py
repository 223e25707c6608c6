"""The commands of the two guides that need a cloud, on the real one."""
import os
import shutil
import subprocess
import sys
import unittest

from guides import run_commands
from server import BERTH, ROOT

sys.path.insert(0, str(ROOT / "integrations/nova"))
from trial_cloud import tenants  # noqa: E402
from trial_cloud.cloud import TrialCloud  # noqa: E402
from trial_cloud.processes import free_ports  # noqa: E402


class Guides(unittest.TestCase):
    def test_under_nova_and_replace_placement(self):
        cloud = self.enterContext(TrialCloud(BERTH))
        cloud.start()
        tenants.populate(cloud)
        tenants.send_usage(cloud)
        home = cloud.folder / "operator"
        shutil.copytree(ROOT / "integrations/nova", home / "integrations/nova")
        subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", home / "venv"], check=True)
        files = {"webhook.secret": "s" * 32, "berth.conf": "[storage]\ndb = copy.db\n", "placement.conf": ""}
        for name, text in files.items():
            (home / name).write_text(text)
        environment = {"OS_" + key.upper(): value for key, value in cloud.login.items()} | {
            "PATH": f"{home}/venv/bin:{os.environ['PATH']}", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
        stands_for = {"https://berth.example:8778": cloud.url("berth"), "/etc/nova/nova.conf": cloud.config,
                      "https://old.example/placement": cloud.url("berth"), "/etc/placement/": "",
                      "8779": free_ports(["webhook"])["webhook"]}

        def follow(page, after=""):
            return run_commands(ROOT / "docs" / page, BERTH, home, stands_for, environment, after=after, timeout=300)

        self.assertIn("services: 2", follow("nova.md", after="sleep 3; echo services: $(jobs -pr | wc -l)"))
        [plan] = (each for each in cloud.call("berth", "GET", "/v1/plans")["plans"] if each["cause"] == "request")
        moves = cloud.call("berth", "GET", "/v1/plans/" + plan["id"])["moves"]
        self.assertEqual([move["state"] for move in moves], ["done"] * 5)
        self.assertIn("5 providers and 40 consumers", follow("replace-placement.md"))
        self.assertEqual(len((home / "migrations.txt").read_text().split()), 5)


if __name__ == "__main__":
    unittest.main()
