"""What must hold for every page."""

import importlib
import re

from tests.cron.job_case import JobCase
from tests.manual.docs_case import FOLLOWED
from tests.manual.pages import PAGES, ROOT, blocks, sections


class Text(JobCase):
    def test_every_section_with_commands_is_followed(self) -> None:
        for module in ROOT.glob("tests/manual/test_*.py"):
            importlib.import_module(f"tests.manual.{module.stem}")
        self.assertEqual(FOLLOWED, {(page, heading) for page in PAGES
                                    for heading, text in sections(page).items() if blocks(text, "sh")})

    def test_the_configurations_are_accepted(self) -> None:
        for page in ("reference.md", "drive.md", "sites.md"):
            path = self.credentials.parent / ("sites/ours.toml" if page == "sites.md" else "config.toml")
            path.parent.mkdir(exist_ok=True)
            path.write_text(blocks(PAGES[page].read_text(), "toml")[0])
            self.assertIn("a.txt", self.said("ls", "results"))

    def test_every_link_leads_somewhere(self) -> None:
        for page in [*PAGES.values(), ROOT / "bench/README.md"]:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), flags=re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                           for heading in headings], page.name)
