"""Which traits, classes and names berth takes."""
import os
import unittest
from unittest import mock

from placement_client import PlacementTest
from server import Server, node, run

LATEST = {"OpenStack-API-Version": "placement 1.39", "Content-Type": "application/json"}


class Vocabulary(unittest.TestCase):
    def test_todays_traits_are_known(self):
        with Server() as server:
            self.assertEqual(len(server.get("/traits", LATEST)["traits"]), 377)
            server.add_nodes(node("n", traits=["COMPUTE_NET_VIRTIO_PACKED"]))

    def test_newer_names_stay_usable_once_the_ledger_has_them(self):
        body = {"resources": {"QUBIT": 4}, "traits": ["COMPUTE_OF_TOMORROW"]}
        with Server("") as server:
            server.put("/v1/nodes/n", body).expect(400)
            server.reload("[placement]\nextra_traits = COMPUTE_OF_TOMORROW, OWNER_NOVA\n"
                          "extra_resource_classes = qubit\n")
            server.put("/v1/nodes/n", body).expect(201)
            server.config.write_text("")
            server.restart()
            server.schedule({"resources": {"QUBIT": 1}, "required": ["COMPUTE_OF_TOMORROW"]}).expect(201)
            self.assertEqual(len(server.get("/traits", LATEST)["traits"]), 378)
            server.get("/resource_classes/QUBIT", LATEST).expect(200)


class Terminals(PlacementTest):
    def test_characters_that_control_one_are_refused_or_escaped(self):
        for mark in "\u009b", "\u202e":
            refusal = self.server.post("/v1/nodes", {"nodes": [node(f"a{mark}b")]}).expect(400).error["detail"]
            self.assertIn(f"a\\u{ord(mark):04x}b", refusal)
            self.server.post("/resource_providers", {"name": f"a{mark}b"}, LATEST).expect(200)
            with mock.patch.dict(os.environ, BERTH_URL="http://" + self.server.address):
                for form in "table", "csv", "json":
                    shown = run("node", "list", "--format", form).stdout
                    self.assertIn(f"a\\u{ord(mark):04x}b", shown)
                    self.assertNotIn(mark, shown)
        self.server.add_nodes(node("\u0645\u06cc\u200c\u0631\u0648\u062f"))


if __name__ == "__main__":
    unittest.main()
