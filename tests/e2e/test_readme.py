"""Runs the commands of the README and of the guides, each against a fresh server."""
import unittest

from guides import run_guide
from server import BERTH, ROOT, ServerTest


class Guides(ServerTest):
    def follow(self, page, folder=ROOT):
        return run_guide(ROOT / page, self.server, BERTH, folder)

    def test_the_readme(self):
        self.assertIn('"funnel"', self.follow("README.md"))

    def test_the_first_hour_and_the_tasks_after_it(self):
        self.assertRegex(self.follow("docs/first-hour.md"), r"WAVE +WORKLOAD.*\n1 +vm-")
        self.assertRegex(self.follow("docs/answers.md", self.server.folder),
                         r"(?s)BUSIEST_NEIGHBOURS.*Judged: \d+.*ADVISED")
        self.assertIn("HURT_MOST_BY", self.follow("docs/tasks.md"))
        self.assertEqual(self.server.get("/v1/nodes/host-1")["workload_count"], 0)

    def test_planning_capacity(self):
        self.assertIn('"fits":16', self.follow("docs/capacity.md"))


if __name__ == "__main__":
    unittest.main()
