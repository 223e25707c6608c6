"""Holds /v1/openapi.json to what the server answers."""
import re
import unittest

from server import ServerTest


def references(value):
    if isinstance(value, dict):
        if "$ref" in value:
            yield value["$ref"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from references(item)


class OpenApi(ServerTest):
    def setUp(self):
        super().setUp()
        self.document = self.server.get("/v1/openapi.json").expect(200).json

    def test_documented_methods_are_served_and_no_others(self):
        self.assertIn("/v1/schedule", self.document["paths"])
        self.assertIn("no route", self.server.get("/v1/nowhere").expect(404).error["detail"])
        for pattern, operations in self.document["paths"].items():
            for method in ("get", "put", "post", "patch", "delete"):
                with self.subTest(method=method, path=pattern):
                    reply = self.server.request(method.upper(), re.sub(r"{\w+}", "x", pattern))
                    if method in operations:
                        self.assertNotIn("There is no route", reply.expect(200, 201, 202, 400, 404, 409).text)
                    else:
                        self.assertEqual(set(reply.expect(405).headers["allow"].lower().split(", ")), set(operations))

    def test_every_reference_resolves(self):
        def resolves(reference):
            target = self.document
            for key in reference.removeprefix("#/").split("/"):
                target = target.get(key, {})
            return bool(target)
        found = set(references(self.document))
        self.assertTrue(found)
        self.assertEqual(sorted(reference for reference in found if not resolves(reference)), [])


if __name__ == "__main__":
    unittest.main()
