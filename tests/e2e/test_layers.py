"""Which folder may include which."""
import re
import unittest

from server import ROOT

# Beside its own headers.
MAY_INCLUDE = {
    "core": set(),
    "models": {"core"},
    "filters": {"core", "models"},
    "weighers": {"core", "models"},
    "db": {"core"},
    "service": {"core", "models"},
    "api": {"core", "models", "service"},
    "sim": {"core", "models", "service"},
    "agent": {"core", "models"},
}
MAY_INCLUDE["cli"] = set(MAY_INCLUDE)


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


if __name__ == "__main__":
    unittest.main()
