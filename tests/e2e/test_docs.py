"""Holds the docs to the tree."""
import re
import shutil
import subprocess
import unittest

from server import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_links_resolve(self):
        links = [(page, *link) for page in PAGES
                 for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
        self.assertTrue(links)
        for page, file, anchor in links:
            with self.subTest(page=page.name, file=file, anchor=anchor):
                target = page.parent / file if file else page
                self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[2:]})

    def test_named_sources_exist(self):
        folders = "|".join(self.described_folders())
        named = {path for page in PAGES for path in re.findall(rf"`((?:{folders})/[\w./-]*)`", page.read_text())}
        named = {path for path in named if not path.startswith("bench/data")}  # The user fills it.
        self.assertTrue(named)
        self.assertEqual(sorted(path for path in named if not (ROOT / path).exists()), [])

    @unittest.skipUnless(shutil.which("git"), "it needs git")
    def test_the_architecture_page_has_every_folder(self):
        listing = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True)
        if listing.returncode != 0:
            self.skipTest("it needs a git checkout")
        self.assertEqual(self.described_folders(), set(re.findall(r"^(\w+)/", listing.stdout, re.M)))

    @staticmethod
    def described_folders():
        return set(re.findall(r"`(\w+)/`", "".join(
            re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M))))


if __name__ == "__main__":
    unittest.main()
