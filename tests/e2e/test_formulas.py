"""No cell of a CSV that berth writes can start a formula, and berth reads such a name back as it was."""
import csv
import re
import tempfile
import time
import unittest
from pathlib import Path

from server import ServerTest, node, run, workload

NAMES = ["=1+1", "+a", "-b", "@sum(a1)", '=c("d,e")', "'=f", "g,=h"]
NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")


class Formulas(ServerTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def berth(self, *arguments):
        done = run(*arguments, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_inert(self, text, names):
        cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
        self.assertEqual([cell for cell in cells if re.match(r"\s*[-=+@]", cell) and not NUMBER.fullmatch(cell)], [])
        self.assertEqual([name for name in names if name not in cells and "'" + name not in cells], [])

    def test_a_matrix(self):
        names = NAMES + ["#i"]
        matrix = {"classes": names, "slowdown": [[1.5] * len(names)] * len(names)}
        self.server.put("/v1/matrices/t", matrix).expect(201)
        text = self.server.get("/v1/matrices/t?format=csv").expect(200).text
        self.assert_inert(text, names)
        self.server.put("/v1/matrices/u", text).expect(201)
        back = self.server.get("/v1/matrices/u")
        self.assertEqual({key: back[key] for key in matrix}, matrix)

    def test_qoe_samples_and_predictions(self):
        self.server.add_nodes(node("n"))
        self.server.schedule(workload("w", of="video")).expect(201)
        samples, now = [], time.time()
        for second in range(60):
            load, when = second * 7 % 10, now - 60 + second
            samples += [{"node": "n", "time": when, "metrics": dict.fromkeys(NAMES, -load)},
                        {"workload": "w", "time": when, "metrics": {"qoe": 5 - load / 3}}]
        self.server.post("/v1/telemetry", {"samples": samples}).expect(202)
        text = self.server.get("/v1/classes/video/qoe/samples").expect(200).text
        self.assert_inert(text, NAMES)
        # The model can predict for the node only if it knows the metrics by their own names.
        self.server.post("/v1/classes/video/qoe/train?model=ridge", "").expect(201)
        model = self.server.get("/v1/models/qoe?class=video").expect(200)
        self.assertLessEqual(set(model["model"]["features"]), set(NAMES))
        (self.folder / "model").write_text(model.text)
        (self.folder / "samples.csv").write_text(text)
        self.assert_inert(self.berth("predict", "model", "samples.csv"), ["prediction"])

    def test_a_classifiers_labels(self):
        with (self.folder / "data.csv").open("w") as file:
            csv.writer(file).writerows([("cpu", "label")] + [(14 * at + noise, name) for at, name in enumerate(NAMES)
                                                             for noise in range(3)] * 3)
        self.berth("train", "classifier", "data.csv", "--out", "model")
        self.assert_inert(self.berth("predict", "model", "data.csv"), NAMES)

    def test_a_calibration(self):
        names = NAMES[:4]
        (self.folder / "spec.ini").write_text("".join(f"[class:c{at}]\ncommand = true\nname = {name}\n"
                                                      for at, name in enumerate(names)))
        self.berth("calibrate", "spec.ini", "--out", "m.csv", "--repeats", 1)
        for file in ("m.csv", "m.spread.csv"):
            self.assert_inert((self.folder / file).read_text(), names)
        uploaded = self.server.put("/v1/matrices/t", (self.folder / "m.csv").read_text()).expect(201)
        self.assertEqual(sorted(uploaded["classes"]), sorted(names))

    def test_a_simulation(self):
        names = NAMES[:4]
        (self.folder / "trace.csv").write_text("arrival_s,departure_s,vcpus,class\n0,60,1,=a\n")
        (self.folder / "matrix.csv").write_text("workload,'=a\n'=a,1.5\n")
        (self.folder / "s.ini").write_text(
            f"[simulation]\npolicies = {', '.join(names)}\n[fleet]\nnodes = 1\nvcpus = 2\n[trace]\nfile = trace.csv\n"
            "[truth]\nmatrix = matrix.csv\n" + "".join(f"[chain:{name}]\nweighers = resource_fit\n" for name in names))
        self.berth("simulate", "s.ini", "--report", "out")
        self.assert_inert((self.folder / "out/results.csv").read_text(), names)


if __name__ == "__main__":
    unittest.main()
