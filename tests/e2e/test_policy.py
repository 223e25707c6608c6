"""The default policy and an operator's, with noauth2 to play any caller; and the fixed roles of tokens."""
import hashlib
import json
import unittest

from server import Server, ServerTest, run

CONSUMER = "/allocations/11111111-1111-1111-1111-111111111111"


class Policy(ServerTest):
    config = "[api]\nauth_strategy = noauth2\n"

    def status(self, roles, path="/v1/nodes", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.server.get(path, {"X-Auth-Token": "ann:demo", "X-Roles": roles} | headers).status

    def load(self, text, name="policy.yaml", extra=""):
        (self.server.folder / name).write_text(text)
        return self.server.reload(self.config + extra)

    def test_the_fleet_is_for_admins_and_services_in_a_project(self):
        self.assertEqual([self.status(roles) for roles in ("ADMIN", "x, service", "member,reader", "")],
                         [200, 200, 403, 403])
        self.assertEqual([self.status("admin", openstack_system_scope="all"), self.status("admin", x_domain_id="d")],
                         [403, 403])
        self.load('"berth:read": rule:system_reader_api', extra="[oslo_policy]\nenforce_scope = false")
        self.assertEqual([self.status("reader", openstack_system_scope="all"), self.status("reader")], [200, 403])

    def test_the_rule_language(self):
        allowing = ["@", "", "role:A", "role:a or role:x and role:y", "not role:x AND (role:b or !)", "user_id:ann",
                    "(project_id:%(project_id)s)", "is_admin:False", [], [["role:x"], ["role:a", "role:b"]]]
        refusing = ["!", "(role:a or role:x) and role:y", "not role:a or role:x", "project_id:other",
                    "system_scope:all", "is_admin:True", "rule:admin_api", [[]], [["role:a", "role:x"]]]
        for rule in allowing + refusing:
            self.assertIn("reloaded", self.load(json.dumps({"berth:read": rule}, indent="\t"), "policy.json"), rule)
            self.assertEqual(self.status("a,b"), 200 if rule in allowing else 403, rule)

    def test_folders_override_the_file_in_order(self):
        (self.server.folder / "policy.d").mkdir()
        self.load('admin_or_service_api: role:a\n"berth:read": "!"')
        self.load('---\n"berth:read": role:c', "policy.d/2.yaml")
        self.load('"berth:read": role:b', "policy.d/1.yaml")
        self.load("# Nothing yet.", "policy.d/3.yaml")
        self.assertEqual([self.status(role) for role in "abc"], [403, 403, 200])
        self.assertEqual([self.status(role, "/resource_providers") for role in ("a", "admin")], [200, 403])

    def test_a_bad_policy_is_refused_by_file_and_rule(self):
        doubling = "".join(f"r{n}: rule:r{n + 1} or rule:r{n + 1}\n" for n in range(30)) + "r30: '@'"
        cases = [("a: rule:b\nb: rule:a", "rule 'b'.*cycle"), ("a: rule:absent", "rule 'a'.*absent"),
                 ("a: http://127.0.0.1/check", "rule 'a'.*http"), ("a: role:x or", "rule 'a'.*ends"),
                 ("a: " + "(" * 999 + "@", "rule 'a'.*deep"), ("a: rol:x", "rule 'a'.*role"), (doubling, "checks"),
                 ('"berth:read": !', "berth:read.*quotes"), ('"berth:read":', "berth:read.*quotes"),
                 ('"placement:usage": "!"', "placement:usages"), ("system_admin_api: '!'", "no action uses"),
                 ("a: '@'\n---\nb: '@'", "one YAML document"), ("{},", "YAML"), ("a: [", "YAML")]
        for text, message in cases:
            self.assertRegex(self.load(text), "in force stays.*policy.yaml.*" + message)
        self.assertEqual(self.status("admin"), 200)
        self.assertEqual(run("check-config", self.server.config).returncode, 1)


class FixedRoles(unittest.TestCase):
    def test_tokens_reach_placements_routes_by_role(self):
        expected = {"admin": [200, 404, 201], "scheduler": [200, 404, 403], "reader": [200, 403, 403],
                    "telemetry": [403, 403, 403]}
        config = "[api]\nauth_strategy = token\n" + "".join(
            f"[token:{role}]\nrole = {role}\nsha256 = {hashlib.sha256(role.encode()).hexdigest()}\n"
            for role in expected)
        with Server(config) as server:
            for role, statuses in expected.items():
                headers = {"X-Auth-Token": role, "OpenStack-API-Version": "placement latest"}
                replies = [server.get("/allocation_candidates?resources=VCPU:1", headers),
                           server.delete(CONSUMER, headers), server.put("/traits/CUSTOM_X", None, headers)]
                self.assertEqual([reply.status for reply in replies], statuses, role)
            self.assertIn("applies only", server.reload(config + "[oslo_policy]\npolicy_file = policy.yaml"))


if __name__ == "__main__":
    unittest.main()
