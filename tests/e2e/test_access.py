"""Every route of both APIs, with every role and with none.

The routes come from the server's tables, so a new one is covered unasked. Who may call berth's own is read from the
table in docs/api.md; for Placement's, the rules of docs/auth.md are written out here.
"""
import hashlib
import re
import unittest

from mock_keystone import MockKeystone, token
from placement_client import HEADERS
from server import ROOT, Server

ROLES = ("admin", "scheduler", "reader", "telemetry")
ANYBODY, EXTERNAL = "none", "certificate or address"
ABSENT = "00000000-0000-0000-0000-000000000001"


def unnamed(path):
    return re.sub(r"\{\w+\}", "{}", path)


def documented_roles():
    """Yields a method, a path or the end of one, and what the Role column says of it."""
    section = (ROOT / "docs/api.md").read_text().split("## Routes")[1].split("\n## ")[0]
    for row in re.findall(r"^\| `.*", section, re.MULTILINE):
        cells = row.split("|")
        usual, _, exception = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", cells[-2]).strip().partition("; ")
        methods, after_path = [], False
        for method, path in re.findall(r"`([A-Z]*) ?([^`]*)`", cells[1]):
            if method:
                methods = [method] if after_path else methods + [method]
            after_path = bool(path)
            for each in methods if path else ():
                yield each, unnamed(path), exception.split()[0] if f"`{each}`" in exception else usual


def own_routes(server, headers):
    """The documented role of each route that the server has."""
    documented = list(documented_roles())
    routes = {}
    for path, operations in server.get("/v1/openapi.json", headers).expect(200)["paths"].items():
        for method in map(str.upper, operations):
            roles = {role for each, written, role in documented if each == method and
                     (path.endswith(written[1:]) if written.startswith("…") else written == unnamed(path))}
            if len(roles) != 1:
                raise AssertionError(f"docs/api.md must give {method} {path} one role, not {roles}")
            routes[method, path] = roles.pop()
    return routes


def placement_routes():
    table = (ROOT / "api/placement/dispatch.cpp").read_text().split("kRoutes{")[1].split("\n};")[0]
    routes = re.findall(r'\{"([A-Z]+)",\s*"([^"]+)"', table)
    if len(routes) != table.count('{"') or len(routes) < 30:
        raise AssertionError("Placement's route table was not read whole")
    return sorted(set(routes))


def token_roles(needed):
    """The roles that may do what one of `needed` may."""
    roles = {"admin", *needed.split(" or ")}
    if not roles <= set(ROLES):
        raise AssertionError(f"{needed} is no role")
    return roles | {"scheduler"} if "reader" in roles else roles


def placement_role(method, path):
    if path == "/":
        return ANYBODY
    if method == "GET":
        return "reader"
    return "scheduler" if path.startswith("/allocations") else "admin"


def policy_roles(path):
    """By the default policy, for a caller in the project that is asked about."""
    return {"/reshaper": {"service"}, "/usages": {"admin", "service", "reader"}}.get(path, {"admin", "service"})


class Access(unittest.TestCase):
    def check(self, server, callers, strangers, allowed):
        """`allowed(path, documented role)` names those of `callers` who may. The `strangers` are nobody."""
        routes = own_routes(server, callers["admin"]) | {route: placement_role(*route) for route in placement_routes()}
        routes |= {("HEAD", path): role for (method, path), role in routes.items()
                   if method == "GET" and path.startswith(("/v1", "/metrics", "/healthz", "/ui"))}
        wrong = []
        for (method, path), role in routes.items():
            target = re.sub(r"\{\w+\}", ABSENT, path) + ("?project_id=demo" if path == "/usages" else "")
            for caller, headers in (callers | strangers).items():
                # No route takes this body, so even those who may change nothing.
                status = server.request(method, target, "[]" if method[0] == "P" else None, HEADERS | headers).status
                if role in (ANYBODY, EXTERNAL):
                    expected = "let in" if role == ANYBODY else 403
                else:
                    expected = 401 if caller in strangers else "let in" if caller in allowed(path, role) else 403
                if (status if status in (401, 403, 405, 500, 503) else "let in") != expected:
                    wrong.append(f"{method} {path} as {caller}: {status}, expected {expected}")
        self.assertEqual(wrong, [])

    def test_tokens(self):
        sections = "".join(f"[token:{role}]\nrole = {role}\nsha256 = {hashlib.sha256(role.encode()).hexdigest()}\n"
                           for role in ROLES)
        with Server("[api]\nauth_strategy = token\n" + sections) as server:
            self.check(server, {role: {"X-Auth-Token": role} for role in ROLES},
                       {"nobody": {}, "a guess": {"X-Auth-Token": "guess", "X-Roles": "admin"}},
                       lambda path, role: token_roles(role))

    def test_noauth2(self):
        callers = {role: {"X-Auth-Token": "ann:demo", "X-Roles": role} for role in (*ROLES, "service", "member", "")}
        with Server("[api]\nauth_strategy = noauth2\n") as server:
            self.check(server, callers, {"nobody": {"X-Roles": "admin"}}, lambda path, role: policy_roles(path))

    def test_keystone(self):
        with MockKeystone() as keystone, Server(keystone.config()) as server:
            keystone.tokens = {role: token(role) for role in (*ROLES, "service", "member")} | {"roleless": token()}
            callers = {name: {"X-Auth-Token": name, "X-Roles": "admin,service"} for name in keystone.tokens}
            keystone.tokens["expired"] = token("admin", "service", seconds=-10)
            self.check(server, callers, {"nobody": {"X-Roles": "admin"}, "expired": {"X-Auth-Token": "expired"}},
                       lambda path, role: policy_roles(path))

    def test_each_of_berths_actions_opens_its_own_routes_alone(self):
        actions = {"admin": "admin", "scheduler": "schedule", "reader": "read", "telemetry": "telemetry"}
        with Server("[api]\nauth_strategy = noauth2\n") as server:
            (server.folder / "policy.yaml").write_text(
                "".join(f'"berth:{action}": role:admin or role:may_{role}\n' for role, action in actions.items()))
            server.reload(server.config.read_text())
            callers = {role: {"X-Auth-Token": "ann", "X-Roles": role if role == "admin" else "may_" + role}
                       for role in actions}

            def allowed(path, role):
                if path.startswith(("/v1", "/metrics")):
                    return {"admin", role.split(" or ")[0]}
                return policy_roles(path) - {"reader"}
            self.check(server, callers, {}, allowed)


if __name__ == "__main__":
    unittest.main()
