"""The commands of the guides that need a cloud, on the real one."""
import sys
import unittest

from guides import ADDRESS, run_commands
from server import BERTH, ROOT

sys.path.insert(0, str(ROOT / "integrations/nova"))
from trial_cloud import tenants  # noqa: E402
from trial_cloud.cloud import TrialCloud  # noqa: E402


class Guides(unittest.TestCase):
    def test_follow_a_cloud_and_replace_placement(self):
        cloud = self.enterContext(TrialCloud(BERTH))
        cloud.start()
        tenants.populate(cloud)
        home = cloud.folder / "operator"
        home.mkdir()
        (home / "usage.csv").write_text(tenants.usage_table(cloud))
        environment = {"OS_" + key.upper(): value for key,
                       value in cloud.login.items()} | {"BERTH_URL": cloud.url("berth")}
        stands_for = {ADDRESS: cloud.url("berth").removeprefix("http://"),
                      "https://berth.example:8778": cloud.url("berth"),
                      "https://cloud.example/placement": cloud.url("placement"),
                      "https://old.example/placement": cloud.url("placement"), "/etc/placement/": ""}

        def follow(page, before=""):
            return run_commands(ROOT / "docs" / page, BERTH, home, stands_for, environment, before=before, timeout=300)

        printed = follow("openstack.md")
        print(printed)
        for words in ("[mirror]: Placement 1.39 has 5 providers.", "[nova]: Nova 2.93 has 5 hosts and 2 aggregates.",
                      "No differences in 5 providers and 40 consumers."):
            self.assertIn(words, printed)
        self.assertEqual(printed.count(" waiting "), 5)
        self.assertNotRegex((home / "berth.log").read_text(), r"\[(nova|mirror)\]: (?!up to date)")

        (home / "placement.conf").touch()
        (home / "berth.conf").write_text(f"[api]\nlisten = {stands_for[ADDRESS]}\n[storage]\ndb = copy.db\n")
        self.assertIn("Imported 5 providers and 40 consumers",
                      follow("replace-placement.md",
                             before=f"berth serve --listen {stands_for[ADDRESS]} 2> again.log &\n"))


if __name__ == "__main__":
    unittest.main()
