"""What must hold for every page."""

import importlib
import re

from tests.cron.job_case import JobCase
from tests.manual.docs_case import FOLLOWED
from tests.manual.pages import PAGES, ROOT, blocks, sections

FOR_DEVELOPERS = {"architecture.md", "backup-format.md", "formats.md", "testing.md"}
NO_REFERENCE = {"coming-from.md", "install.md", "promises.md", "recipes.md", "tutorial.md", "words.md"}


class Text(JobCase):
    def test_every_section_with_commands_is_followed(self) -> None:
        for module in ROOT.glob("tests/manual/test_*.py"):
            importlib.import_module(f"tests.manual.{module.stem}")
        in_other_forms = {("tutorial.md", ""), ("coming-from.md", "")}
        self.assertEqual(FOLLOWED - in_other_forms,
                         {(page, heading) for page in PAGES
                          for heading, text in sections(page).items() if blocks(text, "sh")})

    def test_reference_pages_start_with_an_example(self) -> None:
        for page in PAGES.keys() - FOR_DEVELOPERS - NO_REFERENCE:
            self.assertIn("```sh", PAGES[page].read_text().splitlines()[:8], page)

    def test_a_word_of_our_own_is_explained_where_a_page_first_uses_it(self) -> None:
        """In italics if it is explained there, and otherwise as a link."""
        for page in PAGES.keys() - FOR_DEVELOPERS - {"words.md"}:
            prose = re.sub(r"(?sm)^```.*?^```$|^#[^\n]*|`[^`\n]*`|(?<=\])\([^)]*\)", "", PAGES[page].read_text())
            for word in ("ledger", "stamp", "shard", "pack", "retired"):
                if first := re.search(rf"(\*|\[[^\]]*)?\b{word}s?\b", prose, flags=re.I):
                    with self.subTest(page=page, word=word):
                        self.assertTrue(first[1], prose[max(0, first.start() - 60):first.end()])

    def test_the_configurations_are_accepted(self) -> None:
        for page in ("reference.md", "drive.md", "sites.md"):
            path = self.credentials.parent / ("sites/ours.toml" if page == "sites.md" else "config.toml")
            path.parent.mkdir(exist_ok=True)
            path.write_text(blocks(PAGES[page].read_text(), "toml")[0])
            self.assertIn("a.txt", self.said("ls", "results"))

    def test_every_link_leads_somewhere(self) -> None:
        for page in [*PAGES.values(), *(ROOT / name for name in ("bench/README.md", "CHANGELOG.md", "CONTRIBUTING.md"))]:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), flags=re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                           for heading in headings], page.name)
