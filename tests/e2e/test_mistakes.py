"""A newcomer's mistakes: each message must name the fault and the next step."""
import shlex
import shutil
import socket
import subprocess
import unittest

from server import BERTH, EXAMPLE, PATIENCE, Server, check_no_sanitizer_report, run
from unprivileged import AS_USER, give_to_user

WRONG_COMMAND_LINES = {
    "serv": "berth: unknown command 'serv'; did you mean 'serve'",
    "frobnicate": "unknown command 'frobnicate'\nCommands: serve, ",
    "--verison": "did you mean '--version'",
    "db": "berth db: a command must follow\nCommands: backup, copy, check\nRun 'berth db --help'",
    "db bakup x": "did you mean 'backup'",
    "serve --confg x": "berth serve: unknown option '--confg'; did you mean '--config'",
    "serve berth.conf": "too many: 'berth.conf'\nOptions: .*--config",
    "import --form x": "did you mean '--from'",
    "agent --tokn=secret": "'--tokn'; did you mean '--token'",
    "train qoe": "DATA is required\n.*\nRun 'berth train qoe --help'",
    "token x --role king": "king.*admin",
}
NO_FILE = "absent: No such file.*; check the path"
NO_SERVER = "no response from .*; check the URL"
NOT_WRITABLE = "Permission denied; choose a place that this user may write to"
FAILURES = {
    "serve {free} --config absent": NO_FILE,
    "check-config absent": NO_FILE,
    "simulate absent": NO_FILE,
    "calibrate absent --out m.csv": NO_FILE,
    "train qoe absent --out model": NO_FILE,
    "profile absent": NO_FILE,
    "agent --url http://{live} --token-file absent": NO_FILE,
    "check-config closed": "Is a directory; name a file in it",
    "check-config unreadable": "Permission denied; let this user read it",
    "plugins --config plugin.conf": "absent.so.*; give the library's absolute path",
    "predict junk junk": "'berth train' makes one",
    "serve --listen {live} --db new.db": "in use; stop the program that has it, or choose another port\n",
    "serve --listen 8778": "such as 127.0.0.1:8778",
    "serve {free}": "another berth server is using it; stop that server",
    "import --from http://{live}": "another berth server is using it; stop that server",
    "serve {free} --db closed/x.db": NOT_WRITABLE,
    "db backup closed/x.db": NOT_WRITABLE,
    "train qoe junk --out closed/model": NOT_WRITABLE,
    "calibrate spec.ini --out closed/m.csv": NOT_WRITABLE,
    "simulate example/simulation/scenario.ini --report closed/report": NOT_WRITABLE,
    "serve {free} --db absent/x.db": "make its folder first",
    "serve {free} --db closed": "name a file in it with --db",
    "serve {free} --db junk": "restore a backup",
    "serve {free} --db postgresql://{dead}/berth": "that PostgreSQL runs there",
    "db check absent": "name the ledger with --db",
    "db backup junk": "already exists; name a new file",
    "import --db new.db --from http://{dead}": NO_SERVER,
    "verify --against http://{dead}": NO_SERVER,
    "export --to http://{dead}": NO_SERVER,
    "audit --url http://{dead} uuids": NO_SERVER,
    "agent --url http://{dead} {once}": NO_SERVER,
    "audit --url https://{live} uuids": "use http://",
    "audit --url {live} uuids": "not like http://",
    "audit --url http://{live} --token wrong uuids": "401: give --token",
    "agent --url http://{live} --token wrong {once}": "401.*make a token with 'berth token",
    "agent --url http://{live} --token {reader} {once}": "403.*use a token with the telemetry role",
}


class Mistakes(unittest.TestCase):
    def test_wrong_command_lines(self):
        for line, expected in WRONG_COMMAND_LINES.items():
            with self.subTest(line=line):
                done = run(*line.split())
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertRegex(done.stderr, expected)
                self.assertNotIn("secret", done.stderr)

    def test_failures(self):
        token = run("token", "reader", "--role", "reader")
        server = self.enterContext(Server("[api]\nauth_strategy = token\n" + token.stdout))
        folder = server.folder
        # Root may write anywhere, so the commands run as another user, who may not reach the checkout.
        berth = shutil.copy(BERTH, folder) if AS_USER else BERTH
        shutil.copytree(EXAMPLE, folder / "example")
        for name, text in {"junk": "no ledger\n" * 100, "uuids": "11111111-1111-1111-1111-111111111111\n",
                           "spec.ini": "[class:a]\ncommand = true\n",
                           "plugin.conf": "[plugins]\nlibraries = absent.so\n"}.items():
            (folder / name).write_text(text)
        for path in [folder, *folder.rglob("*")]:
            give_to_user(path)
        (folder / "closed").mkdir(0o555)
        (folder / "unreadable").touch(0)
        # A port that is ours and refuses connections.
        dead = self.enterContext(socket.socket())
        dead.bind(("127.0.0.1", 0))
        words = {"live": server.address, "dead": "127.0.0.1:%d" % dead.getsockname()[1], "free": "--listen 127.0.0.1:0",
                 "reader": token.stderr.split()[-1], "once": "--rounds 1 --interval 0.05 --discover none"}
        for line, expected in FAILURES.items():
            with self.subTest(line=line):
                done = subprocess.run([berth, *shlex.split(line.format(**words))], cwd=folder, capture_output=True,
                                      text=True, timeout=PATIENCE, env={}, **AS_USER)
                check_no_sanitizer_report(done.stderr)
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertRegex(done.stderr, expected)


if __name__ == "__main__":
    unittest.main()
