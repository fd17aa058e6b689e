"""The study file: a definition as YAML."""

import io
import re
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scalarstring import walk_tree

from analysis.errors import InputError
from analysis.text_files import decoded
from annotations.definition.checks import parse_definition
from annotations.definition.errors import DefinitionError, Place
from annotations.definition.study import StudyDefinition

MOST_BYTES = 1_000_000
MOST_VALUES = 30_000
MOST_CHARACTERS = 2_000_000
MOST_LEVELS = 10
_TOO_MUCH = (
    f"the file nests or repeats more than any study needs. With its aliases written out, it may be "
    f"{MOST_LEVELS} levels deep and hold {MOST_VALUES:,} values and {MOST_CHARACTERS:,} characters."
)


def read_study_file(content: bytes, name: str) -> StudyDefinition:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name}: a study file may be at most 1 MB. Put the items in a file of their own.")
    text = "".join(decoded([content], name))
    reader = _Reader(name)
    yaml = YAML(typ="base", pure=True)
    yaml.Composer = _BoundedComposer
    yaml.composer.warn_double_anchors = False  # YAML allows them.
    try:
        root = yaml.compose(text)
    except _TooMuch as error:
        raise InputError(f"{name}, line {error}: {_TOO_MUCH}") from None
    except MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        if pasted := re.search(r"(?m)^ *(?:-|(?:- )?\w+:)?\xa0", text):
            raise InputError(
                f"{name}, line {_line_at(text, pasted.start())}: this is not valid YAML, as it has a "
                "no-break space, which text from a web page often does. Type an ordinary space in its "
                "place."
            ) from None
        raise InputError(
            f"{name}, line {mark.line + 1}: this is not valid YAML ({error.problem}). "
            "Indent with spaces, and put quotes around text that holds a colon or starts with a symbol."
        ) from None
    except ReaderError as error:
        line = _line_at(text, error.position)
        raise InputError(
            f"{name}, line {line}: remove the control character U+{error.character:04X}."
        ) from None
    except (ValueError, OverflowError, AssertionError):  # The reader's own checks miss these.
        raise InputError(f"{name}: this is not valid YAML (an impossible escape or version).") from None
    if root is None:
        raise InputError(f"{name}: the file is empty.")
    try:
        return parse_definition(reader.plain(root, ()))
    except DefinitionError as error:
        raise DefinitionError(error.problems, reader.where) from None


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def write_study_file(definition: StudyDefinition) -> str:
    data = definition.model_dump(exclude_defaults=True)
    data["questions"] = [
        {"name": question.name, "type": question.type} | rest
        for question, rest in zip(definition.questions, data["questions"], strict=True)
    ]
    if len(definition.items.file) == 1:
        data["items"]["file"] = definition.items.file[0]
    walk_tree(data)  # Text with line breaks becomes a readable block.
    yaml = YAML(pure=True)
    yaml.representer.add_representer(Decimal, lambda writer, amount: writer.represent_float(float(amount)))
    yaml.width = 110
    yaml.indent(sequence=4, offset=2)
    text = io.StringIO()
    yaml.dump(data, text)
    return text.getvalue()


class _TooMuch(Exception):
    """Holds the line."""


class _BoundedComposer(Composer):
    """Stops as soon as there is too much: reading a megabyte of tiny values would take many seconds."""

    values = levels = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        self.levels += 1
        # A setting's name is a node too, and `_Reader` makes the exact count.
        if self.values > 2 * MOST_VALUES or self.levels > MOST_LEVELS + 1:
            raise _TooMuch(self.parser.peek_event().start_mark.line + 1)
        node = super().compose_node(parent, index)
        if isinstance(node, ScalarNode) and not node.value.isascii():
            # JSON writes an emoji as two escapes. One of them alone could not even be shown in a message.
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        self.levels -= 1
        return node


class _Reader:
    """Turns YAML nodes into plain data. Every value stays as typed (`007`, `No`) and keeps its line."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Place, int] = {}
        self.characters = 0

    def where(self, place: Place) -> str:
        while place and place not in self.lines:
            place = place[:-1]
        return f"{self.name}, line {self.lines[place]}: " if place else f"{self.name}: "

    def _count(self, node: Node, place: Place) -> None:
        self.characters += len(node.value) if isinstance(node, ScalarNode) else 0
        if len(place) > MOST_LEVELS or len(self.lines) > MOST_VALUES or self.characters > MOST_CHARACTERS:
            raise InputError(f"{self.where(place)}{_TOO_MUCH}")

    def plain(self, node: Node, place: Place) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        self._count(node, place)
        if isinstance(node, ScalarNode):
            return node.value
        if not isinstance(node, MappingNode):
            return [self.plain(inner, (*place, index)) for index, inner in enumerate(node.value)]
        mapping = {}
        for key, inner in node.value:
            at = f"{self.name}, line {key.start_mark.line + 1}"
            if not isinstance(key, ScalarNode):
                raise InputError(f"{at}: put quotes around text that starts with a bracket or a brace.")
            self._count(key, place)
            inside = (*place, key.value)
            if inside in self.lines:
                raise InputError(f"{at}: {key.value} is given twice.")
            self.lines[inside] = key.start_mark.line + 1
            unset = isinstance(inner, ScalarNode) and not inner.style and inner.value in ("", "~", "null")
            if unset and node.flow_style and not inner.value and not key.value.isdecimal():
                raise InputError(
                    f"{at}: “{key.value}” has no value. Put quotes around text that holds a comma."
                )
            if not unset:
                mapping[key.value] = self.plain(inner, inside)
            elif place[-1:] in (("options",), ("categories",)):
                mapping[key.value] = inner.value
        return mapping
