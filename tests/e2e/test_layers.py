"""Which folder may include which."""
import re
import unittest

from server import ROOT

# Beside its own headers.
MAY_INCLUDE = {
    "base": set(),
    "core": {"base"},
    "models": {"core"},
    "filters": {"models"},
    "weighers": {"models"},
    "db": {"core"},
    "service": {"models"},
    "http": {"base"},
    "api": {"service", "http"},
    "connectors": {"service", "http"},
    "sim": {"service"},
    "agent": {"models"},
}
MAY_INCLUDE["cli"] = set(MAY_INCLUDE)
for allowed in MAY_INCLUDE.values():  # Each stands after those that it includes.
    allowed.update(*[MAY_INCLUDE[below] for below in allowed])

# A room of service/ includes only itself and rooms of lower floors.
FLOORS = [
    {"settings", "input"},
    {"auth", "events", "telemetry"},
    {"ledger"},
    {"scheduler", "jobs"},
    {"capacity", "boost", "matrix"},
    {"planner", "placing", "ts_dtw"},
    {"plans", "kubernetes", "cloud"},
    {"demand", "iada", "qoe"},
    {"slowdown", "executor"},
    {"config"},
    {"answers"},
]
FLOOR_OF = {room: floor for floor, rooms in enumerate(FLOORS) for room in rooms}

METHODS = {"boost", "demand", "iada", "matrix", "qoe", "slowdown", "ts_dtw"}
SUBFOLDERS = {
    "models": METHODS | {"capacity", "ml", "nova"},
    "db": {"postgres", "sqlite"},
    "service": set(FLOOR_OF),
    "api": {"dashboard", "external", "openapi", "placement", "v1"},
}


def included_folders(path):
    for target in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.M):
        beside = (path.parent / target).resolve()
        folder = beside.relative_to(ROOT).parts[0] if beside.is_file() else target.split("/")[0]
        if folder in MAY_INCLUDE or folder == "tests":
            yield folder


class Layers(unittest.TestCase):
    def test_includes_point_downwards(self):
        sources = [(folder, path) for folder in MAY_INCLUDE for path in (ROOT / folder).rglob("*")
                   if path.suffix in (".h", ".cpp")]
        self.assertTrue(sources)
        self.assertEqual([f"{path.relative_to(ROOT)} includes {other}/" for folder, path in sources
                          for other in included_folders(path) if other not in MAY_INCLUDE[folder] | {folder}], [])

    def test_the_rooms_of_the_service_stand_in_floors(self):
        arrows = [(path.relative_to(ROOT), room, other) for room in FLOOR_OF
                  for path in (ROOT / "service" / room).rglob("*.*")
                  for other in re.findall(r'#include "service/(\w+)', path.read_text()) if other != room]
        self.assertTrue(arrows)
        self.assertEqual([f"{path} includes {other}" for path, room, other in arrows
                          if FLOOR_OF.get(other, len(FLOORS)) >= FLOOR_OF[room]], [])

    def test_the_service_names_no_filter(self):
        names = "|".join(path.stem for path in (ROOT / "filters").glob("*.cpp"))
        self.assertEqual([str(path.relative_to(ROOT)) for room in ("capacity", "planner", "plans", "scheduler")
                          for path in (ROOT / "service" / room).rglob("*.*")
                          if re.search(f'(name|filter) [!=]= "({names})"', path.read_text())], [])

    def test_a_method_has_one_name_in_models_and_in_the_service(self):
        for folder, expected in SUBFOLDERS.items():
            self.assertEqual({path.name for path in (ROOT / folder).iterdir() if path.is_dir()}, expected, folder)
        self.assertEqual([path.name for path in (ROOT / "models").iterdir() if path.is_file()], [])

    def test_only_connectors_and_commands_call_other_systems(self):
        self.assertEqual([str(path.relative_to(ROOT)) for path in (ROOT / "api").rglob("*")
                          if path.suffix in (".h", ".cpp") and '"http/client' in path.read_text()], [])


if __name__ == "__main__":
    unittest.main()
