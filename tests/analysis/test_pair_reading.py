"""Files of pairs, trees and words, as people save them."""

import csv
import json

import pytest
from openpyxl import Workbook

from analysis.codemix.pair import MOST_TOKENS
from analysis.codemix.reading import read_dictionary, read_pairs, write_pairs, write_trees
from analysis.codemix.reading.tokens import tokenise
from analysis.errors import InputError
from tests.needs import shared_data

EN_ES = ("en", "es")
ROWS = [
    ['" Dogs bark , "', '" Los perros ladran , "', "0-0 1-2 2-3 3-4 4-5"],
    ["Cats sleep", "Los gatos duermen", "0-1 1-2"],
    ["Birds sing", "Las aves cantan", "0-1 1-2"],
]
TREES = [
    "(S (`` ``) (NP (NNS Dogs))\n  (VP (VBP bark)) (, ,) ('' ''))",
    "(S (NP (NNS Cats))\n  (VP (VBP sleep)))",
    "(S (NP (NNS Birds))\n  (VP (VBP sing)))",
]


@pytest.fixture
def save(tmp_path):
    def save(text, name="pairs.tsv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def tsv(rows, end="\n"):
    return "".join("\t".join(row) + end for row in rows)


def conllu(sent_id, *forms):
    rows = (f"{n}\t{form}\t_\tNOUN\t_\t_\t{n - 1}\tdep\t_\t_\n" for n, form in enumerate(forms, 1))
    return f"# sent_id = {sent_id}\n{''.join(rows)}\n"


def read(path, **options):
    return read_pairs(path, EN_ES, **{"need_parse": False, "need_links": False, **options})


def cells(found):
    return [
        [" ".join(pair.first), " ".join(pair.second), " ".join(f"{i}-{j}" for i, j in pair.links)]
        for pair in found.pairs
    ]


def kinds(problems):
    return [problem.partition(":")[0] for problem in problems]


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (tsv(ROWS), [1, 2, 3]),
        ("\ufeff" + tsv(ROWS, "\t\t\r\n\r\n"), [1, 3, 5]),
        (tsv([["English", "Spanish", "Alignment"], *ROWS]), [2, 3, 4]),
        (tsv([["My corpus"], [], ["sentence", "translation", "links"], *ROWS]), [4, 5, 6]),
        (tsv([["id", "es", "en", "alignment"], *(["7", b, a, c] for a, b, c in ROWS)]), [2, 3, 4]),
        (tsv([str(n), *row] for n, row in enumerate(ROWS)), [1, 2, 3]),
        ("\n".join(map(" ||| ".join, ROWS)), [1, 2, 3]),
    ],
    ids=["plain", "Windows", "header", "title", "named columns", "ids", "bars"],
)
def test_a_pair_is_known_by_its_line_and_quotation_marks_are_tokens(save, text, sources):
    found = read(save(text))

    assert cells(found) == ROWS
    assert [pair.source for pair in found.pairs] == sources


@pytest.mark.parametrize(("name", "separator"), [("p.tsv", "\t"), ("p.csv", ","), ("p.csv", ";")])
def test_a_spreadsheets_quoting_is_undone(tmp_path, name, separator):
    with (tmp_path / name).open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(ROWS)

    assert cells(read(tmp_path / name)) == ROWS


def test_workbooks_and_json_lines_hold_pairs_too(tmp_path, save):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    records = (json.dumps({"links": links, "es": second, "en": first}) for first, second, links in ROWS)

    assert cells(read(tmp_path / "pairs.xlsx")) == ROWS
    assert cells(read(save("\n".join(records), "pairs.jsonl"))) == ROWS


@pytest.mark.parametrize("header", [[], ["en", "es", "links", "Back-translation", "key phrases"]])
def test_back_translations_and_key_phrases_are_tokenised_like_the_sentence(save, header):
    row = ["Acme Inc. sells red cars", "Acme vende", "0-0", "Acme Inc. sells cars.", "red cars; Acme Inc."]

    [pair] = read(save(tsv([header, row]))).pairs

    assert pair.back_translation == ("Acme", "Inc.", "sells", "cars", ".")
    assert pair.key_phrases == (("red", "cars"), ("Acme", "Inc."))


def test_a_faulty_pair_is_explained_and_the_rest_are_read(save):
    rows = [
        ["a b", "c d", "0-0 1:1"],
        ["a b", "c d", "0-7"],
        ["a b", "c d"],
        ["a b", "", "0-0"],
        ["a " * (MOST_TOKENS + 1), "c", "0-0"],
        ["a", "b", "c d", "0-0"],
        *ROWS,
    ]

    found = read(save(tsv(rows)), need_links=True)

    assert kinds(pair.link_problem for pair in found.pairs) == [
        "bad link",
        "bad link",
        "no links",
        "",
        "",
        "",
    ]
    assert [bool(pair.links) for pair in found.pairs] == [False] * 3 + [True] * 3
    assert [each.source for each in found.skipped] == [4, 5, 6]
    assert kinds(each.reason for each in found.skipped) == ["empty side", "too long", "too many cells"]


def test_a_stray_tab_does_not_give_plain_text_a_column_of_links(save):
    found = read(save("Hi, Ana.\tHola, Ana.\nOh\tno\tAy no\nYes.\tSí.\n"))

    assert cells(found) == [["Hi , Ana .", "Hola , Ana .", ""], ["Yes .", "Sí .", ""]]
    assert kinds(each.reason for each in found.skipped) == ["too many cells"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "empty"),
        ("en\tes\tlinks\n", "a header but no sentences"),
        ("Well, yes.\nWell, no.\n", "only one column.*--translations"),
        ("a b\tc d e\t0-0 2-1\n" * 3, "translation's position first"),
        ("a b\tc d e\t1-1 2-3\n" * 3, "count from 1"),
        ("a b\t0-0\tc d\n" * 3, "links are in column 2"),
        ("a b\tc d\te f\n" * 3, "column 3 should hold links"),
        ("x\ty\tz\tlinks\na\tb\tc\t0-0\n", "cannot tell which"),
        (conllu("a", "Cats"), "--translations"),
    ],
)
def test_a_mistake_in_the_whole_file_says_what_to_do(save, text, advice):
    with pytest.raises(InputError, match=rf"pairs\.tsv: .*{advice}"):
        read(save(text), need_links=True)


def test_trees_must_come_from_one_place_and_fit_some_sentence(save):
    pairs = save(tsv(ROWS))
    spanish = save("(NP (DT Los) (NNS gatos))", "es.trees")

    with pytest.raises(InputError, match=r"--trees.*--parser"):
        read_pairs(pairs, EN_ES)
    with pytest.raises(InputError, match="Give one of them"):
        read_pairs(pairs, EN_ES, trees=spanish, parser="any")
    with pytest.raises(InputError, match=r'no tree fits.*"Los" in the tree'):
        read_pairs(pairs, EN_ES, trees=spanish)


@pytest.mark.parametrize("layout", ["\n  ", " ", "\n"], ids=["indented", "one line", "unindented"])
@pytest.mark.parametrize(
    ("middle", "problem"),
    [
        (TREES[1], ""),
        ("", "no tree"),
        ("PARSE FAILED", "no tree"),
        ("(())", "bad tree"),
        (TREES[1] + ")", "bad tree"),
        (TREES[1][:-1] + "\n", "bad tree"),
        (TREES[1].replace("Cats", "Rats"), "tree has other words"),
        (TREES[1].replace("Cats", "Cat) (NN s"), "tree has other words"),
        (f"(NN extra)\n{TREES[1]}", ""),
    ],
)
def test_one_bad_tree_leaves_the_others_on_their_sentences(save, layout, middle, problem):
    trees = save("\n".join([TREES[0], middle, TREES[2]]).replace("\n  ", layout), "trees.txt")

    pairs = read_pairs(save(tsv(ROWS)), EN_ES, trees=trees).pairs

    assert kinds(pair.parse_problem for pair in pairs) == ["", problem, ""]
    assert [pair.parse and pair.parse.words for pair in pairs] == [
        ('"', "Dogs", "bark", ",", '"'),
        None if problem else ("Cats", "sleep"),
        ("Birds", "sing"),
    ]


def test_an_unclosed_tree_does_not_swallow_the_next(save):
    trees = save("\n".join([TREES[0][:-1], *TREES[1:]]), "trees.txt")

    pairs = read_pairs(save(tsv(ROWS)), EN_ES, trees=trees).pairs

    assert [pair.parse_problem for pair in pairs] == [
        f'bad tree: {trees}, line 1: the tree lacks 1 closing ")"',
        "",
        "",
    ]


def test_a_repeated_sentence_takes_its_trees_in_order(save):
    trees = save("(NP (NN Duck))\n(VP (VB Duck))", "trees.txt")

    pairs = read(save("Duck\tPato\t0-0\n" * 3), trees=trees).pairs

    assert [pair.parse.spans[0].label for pair in pairs] == ["NP", "VP", "VP"]


def test_text_without_links_is_split_as_its_tree_is(save):
    trees = save("(S (`` ``) (VBP do) (RB n't) (. !) ('' ''))", "trees.txt")

    [pair] = read(save("“Don't!”\t«¡No!»\n"), trees=trees).pairs

    assert pair.first == pair.parse.words == ("“", "Do", "n't", "!", "”")
    assert pair.second == ("«", "¡", "No", "!", "»")


def test_conllu_files_are_matched_by_id_and_the_translation_keeps_its_contractions(save):
    first = conllu("a", "of", "the") + conllu("b", "lost") + conllu("c", "cats").replace("\t0\t", "\t1\t")
    contracted = conllu("a", "de", "el").replace("\n1\t", "\n1-2\tdel" + "\t_" * 8 + "\n1\t")
    second = conllu("c", "gatos").rstrip() + "\n" + contracted

    found = read(save(first, "en.conllu"), translations=save(second, "es.txt"), need_parse=True)

    assert cells(found) == [["of the", "del", ""], ["cats", "gatos", ""]]
    assert [pair.source for pair in found.pairs] == [1, 3]
    assert kinds(pair.parse_problem for pair in found.pairs) == ["", "bad tree"]
    assert kinds(each.reason for each in found.skipped) == ["no translation"]


def test_two_files_of_lines_are_paired_by_line(save):
    english = save("Yes, sir.\n\nNo.\nWait.\n\n", "en.txt")

    found = read(english, translations=save("Sí, señor.\r\n\r\n\r\nEspera.", "es.txt"))

    assert cells(found) == [["Yes , sir .", "Sí , señor .", ""], ["Wait .", "Espera .", ""]]
    assert [each.source for each in found.skipped] == [3]
    with pytest.raises(InputError, match=r"en\.txt has 4 lines, but .*es\.txt has 1 line\."):
        read(english, translations=save("Sí, señor.\n", "es.txt"))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Dr. Li's well-kept U.S. car cost $3,500.50...", "Dr. Li's well-kept U.S. car cost $ 3,500.50 ..."),
        ("¿Vienes (hoy)? ¡Sí!", "¿ Vienes ( hoy ) ? ¡ Sí !"),
        ("लड़के ने सेब खाया।", "लड़के ने सेब खाया ।"),
        ("می\u200cروم، خوب؟", "می\u200cروم ، خوب ؟"),
        ("@ana: see https://example.org/a?b=1, #wow👍🏽", "@ana : see https://example.org/a?b=1 , #wow 👍🏽"),
        ("我喜欢Python编程。", "我 喜 欢 Python 编 程 。"),
        ("我 喜欢 编程 。", "我 喜欢 编程 。"),
        ("It 's plan B .", "It 's plan B ."),
    ],
)
def test_text_in_any_script_is_tokenised_once(text, tokens):
    assert tokenise(text) == tokenise(tokens) == tuple(tokens.split())


def test_saved_pairs_and_trees_read_back_the_same(save, tmp_path):
    rows = [["en", "es", "links", "keyphrases"], ROWS[0], ["", "nada"], [*ROWS[1], "Cats"], ROWS[2]]
    pairs = read_pairs(save(tsv(rows)), EN_ES, trees=save("\n".join(TREES), "trees.txt")).pairs

    write_pairs(tmp_path / "saved.tsv", pairs)
    write_trees(tmp_path / "saved.trees", pairs)

    assert [pair.source for pair in pairs] == [2, 4, 5]
    assert read_pairs(tmp_path / "saved.tsv", EN_ES, trees=tmp_path / "saved.trees").pairs == pairs


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("words.txt", "Cafe\u0301 bar\n\ncafé  Cafetería\nCAFÉ bar\n"),
        ("words.dict", "\ufeffcafé\tbar\t0.7\r\ncafé\tCafetería\t0.3\r\n"),
        ("words.csv", "word;translation\ncafé;bar\ncafé;Cafetería\n"),
        ("words.csv", "es,en,note\nbar,café,rare\nCafetería,café,\n"),
    ],
)
def test_a_dictionary_has_folded_keys_and_translations_as_written(save, name, text):
    assert read_dictionary(save(text, name), EN_ES) == {"café": ("bar", "Cafetería")}


def test_a_dictionary_line_that_could_be_read_two_ways_is_refused(save):
    with pytest.raises(InputError, match=r"words\.txt, line 2: .*ice cream helado"):
        read_dictionary(save("cat gato\nice cream helado\n", "words.txt"))


def test_every_pud_tree_is_read():
    english, hindi = (shared_data(f"parallel/pud.{language}.conllu") for language in ("en", "hi"))

    found = read_pairs(english, ("en", "hi"), translations=hindi, need_links=False)

    assert sum(pair.parse is not None for pair in found.pairs) == 1000
