"""The XML that MTurk takes and gives: a HIT's page, the qualification test with its key, and answers."""

import html
import re
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from defusedxml import DefusedXmlException, ElementTree
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from analysis.errors import InputError
from annotations.definition.study import MARKED, Qualification
from annotations.domain.sheet import Sheet

MOST_BYTES = 65_535
_NAMESPACE = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/{date}/{root}.xsd"
_STYLES = ("evalsite/base.css", "evalsite/rater.css")
_SCRIPTS = ("evalsite/hit.js", "evalsite/conditions.js", "evalsite/keep.js", "evalsite/rater.js")


def _document(root: str, date: str, body: str, what: str) -> str:
    text = f'<{root} xmlns="{_NAMESPACE.format(date=date, root=root)}">{body}</{root}>'
    text = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)
    # MTurk refuses characters above U+FFFF, which most emoji are.
    text = re.sub("[\U00010000-\U0010ffff]", lambda match: f"&#{ord(match[0])};", text)
    if (size := len(text.encode())) > MOST_BYTES:
        raise InputError(
            f"{what} needs {size:,} bytes, and MTurk takes {MOST_BYTES:,}. Make it smaller in a copy."
        )
    return text


def plain(text: str) -> str:
    """Text for a title or a message, less the characters that MTurk refuses."""
    return re.sub("[\x00-\x08\x0b-\x1f\U00010000-\U0010ffff]", "", text)


def _cdata(text: str) -> str:
    return f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"


@cache
def _inlined(names: tuple[str, ...]) -> str:
    """The rater pages' own styles or scripts as one text, less what joins modules and what explains them."""
    text = "\n".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in names)
    return re.sub(r"^\s*(import .*\n|//.*\n|/\*.*\*/\n|export )?", "", text, flags=re.MULTILINE)


def hit_question(sheet: Sheet, number: int, submit_to: str) -> str:
    """A page that needs no server of ours. It posts to `submit_to`, whatever its address says."""
    context = {
        "sheet": sheet,
        "study": sheet.definition,
        "words": sheet.definition.wording,
        "submit_to": submit_to,
        "styles": _inlined(_STYLES),
        "scripts": _inlined((*_SCRIPTS, *sheet.scripts)),
    }
    page = render_to_string("rater/hit.html", context)
    body = f"<HTMLContent>{_cdata(page)}</HTMLContent><FrameHeight>0</FrameHeight>"
    return _document("HTMLQuestion", "2011-11-11", body, f"Task {number}")


def qualification_test(test: Qualification) -> str:
    questions = []
    for number, question in enumerate(test.questions, start=1):
        sentence = MARKED.sub(r"<b><u>\1</u></b>", html.escape(question.text))
        content = f"<FormattedContent>{_cdata(f'<p>{sentence}</p>')}</FormattedContent>" if sentence else ""
        selections = "".join(
            f"<Selection><SelectionIdentifier>{index}</SelectionIdentifier><Text>{escape(label)}</Text></Selection>"
            for index, label in enumerate(question.options.values(), start=1)
        )
        questions.append(
            f"<Question><QuestionIdentifier>q{number}</QuestionIdentifier><IsRequired>true</IsRequired>"
            f"<QuestionContent>{content}<Text>{escape(question.prompt)}</Text></QuestionContent>"
            "<AnswerSpecification><SelectionAnswer><StyleSuggestion>radiobutton</StyleSuggestion>"
            f"<Selections>{selections}</Selections></SelectionAnswer></AnswerSpecification></Question>"
        )
    return _document("QuestionForm", "2005-10-01", "".join(questions), "The qualification test")


def answer_key(test: Qualification) -> str:
    """A worker's value is their number of right answers, so that no rounding bears on the pass mark."""
    questions = []
    for number, question in enumerate(test.questions, start=1):
        right = "".join(
            f"<AnswerOption><SelectionIdentifier>{index}</SelectionIdentifier><AnswerScore>1</AnswerScore></AnswerOption>"
            for index, value in enumerate(question.options, start=1)
            if question.is_right(value)
        )
        questions.append(f"<Question><QuestionIdentifier>q{number}</QuestionIdentifier>{right}</Question>")
    return _document("AnswerKey", "2005-10-01", "".join(questions), "The test's answer key")


def read_answers(document: str) -> dict[str, str]:
    """Each field's text. A document that cannot be read has no answers."""
    try:
        answers = ElementTree.fromstring(document).iterfind("{*}Answer")
    except (ElementTree.ParseError, DefusedXmlException):
        return {}
    return {each.findtext("{*}QuestionIdentifier", ""): each.findtext("{*}FreeText", "") for each in answers}
