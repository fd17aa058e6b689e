"""Every parser that the project wrote, as a function of bytes, with valid input to start from.

A parser may only return or raise InputError. benchmarks/fuzz.py and the tests share this list.
"""

import io
import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from openpyxl import Workbook

from analysis.acceptability.unigram_file import read_unigram_file
from analysis.codemix.languages.tagged_file import read_tagged
from analysis.codemix.links import parse_links
from analysis.codemix.reading.dictionary import read_dictionary
from analysis.codemix.reading.pairs import read_pairs
from analysis.codemix.reading.trees import find_trees
from analysis.conditions import parse_condition
from analysis.errors import InputError
from analysis.kinds.spans import parse_spans
from analysis.reading import read_ratings
from analysis.table_writer import write_table
from analysis.tables import read_table
from annotations.definition.study_file import read_study_file, write_study_file
from annotations.domain.drafts import STARTERS_FOLDER
from annotations.markets.mturk_answers import as_shown
from annotations.markets.mturk_documents import read_answers
from annotations.questions.base import BadAnswer, Subject
from tests.support.studies import EVERY_TYPE


@dataclass
class Parser:
    read: Callable
    """Takes the bytes and a folder to write in."""
    seeds: list[bytes]

    def survives(self, data, folder):
        try:
            self.read(data, folder)
        except InputError as refusal:
            str(refusal).encode()  # It has to be fit to show.


PARSERS = {}
AWKWARD = [
    *(mark.encode() for mark in " \t\n\r\0\"'\\,;|:#()[]{}-_=<&*!?%@.09aeİ²٣\x85\u2028\ufeff"),
    *(b"\xff", b"\\ud800", b"\\UFFFFFFFF", b"1e999", b"nan", b"null", b"true", b"-1", b"9" * 5000),
]
"""Pieces that have tripped parsers up."""


def parser(*seeds):
    def register(read):
        PARSERS[read.__name__] = Parser(read, [s if isinstance(s, bytes) else s.encode() for s in seeds])

    return register


def as_text(data):
    return data.decode(errors="replace")


def as_file(data, folder, *suffixes):
    """With several suffixes, the first byte chooses one."""
    if len(suffixes) > 1:
        suffixes, data = [suffixes[sum(data[:1]) % len(suffixes)]], data[1:]
    path = folder / f"file{suffixes[0]}"
    path.write_bytes(data)
    return path


@parser('a > 1 and b != "no error"', "Average rating ≥ -3.5e1 or `x y` = it's")
def conditions(data, folder):
    parsed = parse_condition(as_text(data))
    for value in ("2", "word", ["2"], None):
        parsed.holds(dict.fromkeys(parsed.names, value))


@parser(
    '\0Title\n\ntext,system\n"a, ""b""\nc",x\n\'=1,-12\n',
    "\0sep=;\ntext;score\na;1,5\n",
    '\1text\tscore\n"a\nb"\t1\n"c"\t2\n',
    '\2{"text": "a\\u00e9", "n": 1.0}\n{"list": [1, {}]}\n',
    '\2[{"text": "a"},\n{"text": null}]',
)
def tables(data, folder):
    table = read_table(as_file(data, folder, ".csv", ".tsv", ".jsonl"))
    write_table(folder / "again.csv", list(table.columns), table.to_numpy().tolist())


def _workbook_parts():
    book, saved = Workbook(), io.BytesIO()
    for row in (["text", "score"], ["a_x000D_", 1.5], [True, "=1+1"]):
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


_PARTS, _SHEET = _workbook_parts(), "xl/worksheets/sheet1.xml"


@parser(re.search(b"<sheetData>(.*)</sheetData>", _PARTS[_SHEET])[1])
def sheets(data, folder):
    sheet = re.sub(b"(?<=<sheetData>).*(?=</sheetData>)", lambda _: data, _PARTS[_SHEET])
    with zipfile.ZipFile(folder / "file.xlsx", "w") as archive:
        for name, content in (_PARTS | {_SHEET: sheet}).items():
            archive.writestr(name, content)
    read_table(folder / "file.xlsx")


def _study_of(questions):
    return json.dumps({"title": "T", "slug": "s", "items": {"file": "i.csv"}, "questions": questions})


@parser(
    *(path.read_bytes() for path in sorted(STARTERS_FOLDER.glob("*.yaml")) if path.stat().st_size < 1000),
    _study_of(EVERY_TYPE[:6]),
    '%YAML 1.2\n---\ntitle: &t !!str "T\\u00e9"\nslug: s\nitems: {file: [*t]}\n'
    "questions:\n- {name: q, prompt: P, options: {1: a, 2: b}, abstain: 1, keep_if: q > 1}\n"
    "controls: [{name: c, file: c.csv, expect: q < 2}]\ntask: {items: 8, expected_minutes: 2}\n"
    "pay: {reward: 0.25, cap: 10}\nscoring: {model: m, best: 0.5}\nstop_early: {negligible: 0.1}\n",
)
def study_file(data, folder):
    definition = read_study_file(data, "study.yaml")
    definition.model_dump_json()
    write_study_file(definition)


_DEFINITION = read_study_file(_study_of(EVERY_TYPE[:6]).encode(), "study.yaml")
_ANSWERS = {"shown": "1 0", "1-quality": "3", "1-score": "-7", "2-faults": "long|rude", "2-errors": "1 sense"}


@parser(
    '<?xml version="1.0" encoding="UTF-8"?><QuestionFormAnswers xmlns="urn:a">'
    + "".join(
        f"<Answer><QuestionIdentifier>{name}</QuestionIdentifier><FreeText>{text}</FreeText></Answer>"
        for name, text in _ANSWERS.items()
    )
    + "</QuestionFormAnswers>"
)
def mturk_answers(data, folder):
    _, form = as_shown(_DEFINITION, [(0, [1]), (1, [2])], read_answers(as_text(data)))
    for question in _DEFINITION.questions:
        for position in (1, 2):
            with suppress(BadAnswer):
                question.read([Subject(position, f"{position}-{question.name}", "A", "one two", form)])


@parser(
    "HITId,WorkerId,Input.s1,Input.model1,Input.s2,Input.model2,Answer.s1,Answer.s2\nh,w,a,x,b,y,1,2\n",
    "HITId,WorkerId,AssignmentStatus,Input.text,Answer.taskAnswers\n"
    'h,w,Approved,a,"[{""q"":{""1"":true,""2"":false}}]"\n',
    "HITId,WorkerId,WorkTimeInSeconds,Input.text,Answer.q.1,Answer.q.2\nh,w,9,a,true,false\nh,v,8,a,false,true\n",
)
def mturk_results(data, folder):
    read_ratings(as_file(data, folder, ".csv"))


@parser("1-2 grammar\n3 – 3  Meaning", '[{"start": 0, "end": 3, "category": "x"}]')
def span_answers(data, folder):
    subject = Subject(1, "field", "A", "one two 三", {"field": [as_text(data)]})
    try:
        spans = _DEFINITION.question["errors"].read([subject])
    except BadAnswer:
        parse_spans(as_text(data))
    else:
        assert all(span["text"] for answer in spans or () for span in answer)


@parser("0-0 1-2 2-1")
def links(data, folder):
    assert all(0 <= i < 3 and 0 <= j < 4 for i, j in parse_links(as_text(data), 3, 4))


def _fit_trees(path):
    for tree in find_trees(path, ["It works", "del mar"]):
        tree.for_tokens(tree.tokens_of("It works") or ("del", "mar"))


@parser("# first\n(ROOT (S (NP-SBJ (PRP It)) (-NONE- *)\n  (VP (VBZ works))))\n\n((X (IN del) (NN mar)))\n")
def trees(data, folder):
    _fit_trees(as_file(data, folder, ".txt"))


@parser(
    "# sent_id = 1\n1\tIt\tit\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n2\tworks\t_\tVERB\tVBZ\t_\t0\troot\t_\t_\n\n"
    "1-2 del _ _ _ _ _ _ _ _\n1 de _ ADP _ _ 3 case _ _\n"
    "2 el _ DET _ _ 3 det _ _\n3 mar _ NOUN _ _ 0 root _ _\n"
)
def conllu(data, folder):
    _fit_trees(as_file(data, folder, ".conllu"))


@parser("It works .\tFunciona bien .\t1-0 2-2\n", "en\tes\tlinks\nI don't.\tYo no.\t0-0\n")
def sentence_pairs(data, folder):
    read_pairs(as_file(data, folder, ".tsv"), ["en", "es"], need_links=False, need_parse=False)


@parser('# a comment\nhola\tlang2\n"friend" "lang1"\n\n#\tother\n')
def tagged_files(data, folder):
    read_tagged(as_file(data, folder, ".conll"))


@parser("\0dog perro 0.5\nrun\tir corriendo\n", "\1en,es\ndog,perro\n", '\2{"word": "a", "translation": "b"}')
def dictionaries(data, folder):
    read_dictionary(as_file(data, folder, ".txt", ".csv", ".jsonl"), ["en", "es"])


@parser(
    "\0word n\nthe 10\nof 2.5e3\n", '\1{"the": 10, "Ġof": 2}', "\2token,count\nthe,3\n", "\3w\tn\nthe\t1\n"
)
def unigram_files(data, folder):
    list(read_unigram_file(as_file(data, folder, ".txt", ".json", ".csv", ".tsv")))
