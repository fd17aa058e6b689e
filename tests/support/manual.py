"""The manual's pages, and the examples in them."""

import re
import shlex

from tests.needs import ROOT
from tests.support.studies import item_rows, write_rows

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def commands(page):
    """The arguments of each `evalsite` command on a page, with its [optional parts] given."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    words = (shlex.split(re.sub(r"[][]", "", line), comments=True) for line in lines)
    return [
        line[at + 1 :]
        for line in words
        for at, word in enumerate(line)
        if word.endswith("/bin/evalsite") or (word == "evalsite" and _is_program(line[:at]))
    ]


def _is_program(before):
    return all("=" in word for word in before) or before[-2:] == ["exec", "web"]


def write_example_study(folder):
    """The study of docs/study-file.md, with made-up tables."""
    write_rows(folder / "items.csv", [row | {"english": "a gloss"} for row in item_rows(8)])
    for name in ("other.csv", "real.csv"):
        write_rows(folder / name, [{"text": name, "english": "a gloss"}])
    (folder / "study.yaml").write_text(blocks("study-file.md", "yaml")[0], encoding="utf-8")
    return folder / "study.yaml"
