"""The README and the pages of docs/, cut into their sections and blocks of code."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\S*)\n(.*?)^```$", re.M | re.S)


def sections(page: str) -> dict[str, str]:
    """By heading. What comes before the second one is under ""."""
    parts = re.split(r"^##+ (.*)\n", PAGES[page].read_text(), flags=re.M)
    return dict(zip(["", *parts[1::2]], parts[::2]))


def blocks(text: str, language: str) -> list[str]:
    return [code for kind, code in BLOCK.findall(text) if kind == language]


def script_of(page: str, heading: str) -> str:
    script = "".join(blocks(sections(page)[heading], "sh"))
    assert script, f"{page} has no commands under {heading}"
    return script
