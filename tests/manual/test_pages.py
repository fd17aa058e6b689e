"""The manual agrees with the program, and with itself."""

import argparse
import re

import pytest

from evalsite.cli import COMMANDS, DJANGO_COMMANDS, parser_for
from tests.support.manual import PAGES, commands, text_of


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", text_of(path.name), re.MULTILINE) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert not anchor or anchor in anchors, anchor


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)", text_of("README.md"))) == set(PAGES) - {"README.md"}


def test_every_command_that_is_shown_is_understood():
    shown = [each for page in PAGES for each in commands(page) if each[0] not in DJANGO_COMMANDS]

    for arguments in shown:
        assert parser_for(arguments[0]).parse_args([word if word != "N" else "1" for word in arguments]).run
    assert len(shown) > 30


def options_of(parser):
    for action in parser._actions:
        yield from (name for name in action.option_strings if name.startswith("--"))
        if isinstance(action, argparse._SubParsersAction):
            yield from (name for each in action.choices.values() for name in options_of(each))


def test_every_command_and_option_is_in_the_manual():
    mentioned = set(re.findall(r"--[a-z][\w-]*", "".join(map(text_of, PAGES))))

    assert [name for name in COMMANDS if f"`{name}" not in text_of("commands.md")] == []
    assert {option for name in COMMANDS for option in options_of(parser_for(name))} - mentioned == set()
