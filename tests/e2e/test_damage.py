"""A damaged, newer or foreign file is refused with what to do next, and is left as it was."""
import json
import shutil
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from server import ROOT, ServerTest, run

FIXTURES = ROOT / "tests/fixtures"
PAGE = 4096
RESTORE = "corrupt: .*copy a backup there"


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


class Database(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "berth.db"
        self.log = self.folder / "berth.db-wal"
        shutil.copyfile(FIXTURES / "ledger/killed.sqlite", self.file)
        shutil.copyfile(FIXTURES / "ledger/killed.sqlite-wal", self.log)

    def edit_and_crash(self, statement):
        """The edit stays in the log, which any writing connection would fold into the file as it closes."""
        with closing(sqlite3.connect(self.file, isolation_level=None)) as connection:
            connection.execute(statement)
            files = self.files()
        for path, data in files.items():
            path.write_bytes(data)

    def files(self):
        return {path: path.read_bytes() for path in (self.file, self.log)}

    def expect_refusal(self, message):
        before = self.files()
        for command in (("serve", "--listen", "127.0.0.1:0"), ("db", "check"), ("db", "backup", "copy.db")):
            done = run(*command, "--db", self.file, cwd=self.folder)
            self.assertEqual(done.returncode, 1, command)
            self.assertRegex(done.stderr, message)
            self.assertTrue(self.files() == before, f"{command} changed a file")
        self.assertEqual(list(self.folder.glob("copy.db*")), [])

    def test_truncated(self):
        self.file.write_bytes(self.file.read_bytes()[:10 * PAGE])
        self.expect_refusal(RESTORE)

    def test_with_an_overwritten_page(self):
        overwrite(self.file, 3 * PAGE, bytes(byte ^ 0xFF for byte in self.file.read_bytes()[3 * PAGE:4 * PAGE]))
        self.expect_refusal(RESTORE)

    def test_with_a_damaged_log(self):
        overwrite(self.log, 1000, b"damage")
        self.expect_refusal("-wal file is damaged.*copy a backup there")

    def test_with_a_garbage_journal_row(self):
        self.edit_and_crash("INSERT INTO journal VALUES (99, 1, 'this is no change')")
        self.expect_refusal("corrupt: .*checksum.*copy a backup there")

    def test_with_a_garbled_plan(self):
        self.log.unlink()
        shutil.copyfile(FIXTURES / "ledger/format2.sqlite", self.file)
        self.edit_and_crash("UPDATE documents SET text = substr(text, 2) WHERE kind = 'plan'")
        self.expect_refusal("corrupt: the checksum of document .*plan.*copy a backup there")

    def test_of_a_newer_format(self):
        self.edit_and_crash("PRAGMA user_version = 1000")
        self.expect_refusal("a newer berth wrote it .format 1000.*Run that berth")

    def test_of_another_program(self):
        self.edit_and_crash("PRAGMA application_id = 7")
        self.expect_refusal("not a berth database. Name another file")

    def test_that_is_no_database(self):
        self.file.write_text("name,VCPU\n" * 1000)
        self.expect_refusal("not a berth database. Name another file")


class Model(ServerTest):
    def test_a_bad_file_is_refused_and_the_good_one_stays(self):
        good = (FIXTURES / "models/classifier.json").read_text()
        self.server.put("/v1/models/classifier", good).expect(201)
        path = self.server.folder / "model"
        for text, message in ((good[:500], "corrupt.*make it again with berth train"),
                              (good.replace('"disk"', '"disc"', 1), "checksum.*make it again with berth train"),
                              (json.dumps(json.loads(good) | {"version": 1000}), "version 1000.*use a newer berth"),
                              ('{"learner": {}}', "not a model file; make one with berth train")):
            with self.subTest(message):
                self.assertRegex(self.server.put("/v1/models/classifier", text).expect(400).error["detail"], message)
                path.write_text(text)
                done = run("predict", path, FIXTURES / "models/classifier.csv")
                self.assertEqual((done.returncode, done.stdout, path.read_text()), (1, "", text))
                self.assertRegex(done.stderr, message)
        self.assertEqual(self.server.get("/v1/models/classifier").text, good)


if __name__ == "__main__":
    unittest.main()
