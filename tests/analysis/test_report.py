import csv
import json
import re
import subprocess
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from lxml import etree, html

from analysis import (
    Settings,
    analyze,
    conclusion,
    methods_paragraph,
    ratings_from_table,
    read_ratings,
    write_report,
)
from analysis.ratings import Kind
from analysis.report.hasse import hasse_edges, is_transitive
from analysis.results import Analysis, Comparison, Losses, Method, QuestionResult, SystemResult
from tests.analysis.exports import full_export
from tests.needs import program, shared_data

HOSTILE = (
    "<script>alert(1)</script>",
    r"$\frac$ & 100% #_{}~^",
    r"\input{missing}",
    "=SUM(A1)",
    "[x] *y --z",
    "हिंदी 中文 عربي 🙂",
    "Señor\x07 Łódź",
)
HOSTILE_QUESTION = "../<b>qué</b>/$x"


def ranked(names, differing, *, groups=(), raters_fixed=False, losses=None):
    """An analysis whose significant pairs are given, so that the right words are known."""

    def compare(a, b):
        if groups and not any(a in group and b in group for group in groups):
            return Comparison(a, b)
        significant = a + b in differing.split()
        return Comparison(a, b, difference=0.5, interval=(0.1, 0.9), p=0.01, significant=significant)

    question = QuestionResult(
        "fluency",
        Kind.NUMBER,
        ratings=30,
        raters=3,
        items=10,
        systems=tuple(SystemResult(name, 5, 15, score=-place) for place, name in enumerate(names)),
        comparisons=tuple(compare(a, b) for a, b in combinations(names, 2)),
        method=Method("mixed", "z units", "We tested.", raters_fixed),
        components=tuple(map(tuple, groups)),
    )
    return Analysis({"fluency": question}, {"fluency": losses or Losses()}, (), (), {}, Settings(), "1.0")


@pytest.mark.parametrize(
    ("names", "differing", "said", "unsaid"),
    [
        (
            "AB",
            "AB",
            "A is significantly better than B. The difference in z units is 0.50 (95% interval 0.10",
            "not",
        ),
        ("AB", "", "A and B do not differ significantly.", "better"),
        ("ABC", "", "No two of the 3 systems differ significantly.", "best"),
        (
            "ABC",
            "AB AC",
            "A is best: significantly better than every other system. In all, 2 of the 3 pairs",
            "worse",
        ),
        (
            "ABC",
            "AC",
            "cannot be told apart from B. It is significantly better than C. In all, 1 of",
            "is best",
        ),
        ("ABC", "AC BC", "C is significantly worse than all the rest.", "is best"),
        ("A", "", "A is the only system", "best"),
    ],
)
def test_the_conclusion_claims_what_the_tests_show_and_no_more(names, differing, said, unsaid):
    text = " ".join(conclusion(ranked(names, differing)))
    assert said in text
    assert unsaid not in text


def test_the_conclusion_never_ranks_across_a_disconnected_design():
    text = " ".join(conclusion(ranked("ABCD", "AB", groups=["AB", "CD"])))
    assert "A is significantly better than B." in text
    assert text.startswith("Fluency: The systems cannot all be compared.")
    assert "C and D do not differ significantly." in text
    assert "cannot be compared: A and B; C and D." in text
    assert "best" not in text


def test_the_conclusion_warns_of_unequal_losses():
    losses = Losses(unequal=True, note="A lost 80% of its ratings.")
    assert "A lost 80% of its ratings." in conclusion(ranked("AB", "AB", losses=losses))


def test_the_conclusion_says_when_it_holds_only_for_these_raters():
    def text(raters):
        return " ".join(conclusion(analyze(ratings_from_table(full_export(raters=raters)))))

    assert "holds for these raters" in text(3)
    assert "holds for these raters" not in text(6)


def test_the_conclusion_names_a_doubtful_rater_and_what_changes_without_them():
    table = full_export(systems=("good", "poor"))
    lazy = table["rater"] == "r0"
    table.loc[lazy, ["natural", "natural_raw", "effort", "effort_raw", "natural_left_out"]] = [
        1,
        1,
        50,
        50,
        None,
    ]
    text = conclusion(analyze(ratings_from_table(table)))[-1]
    assert re.search(
        r"doubtful \(.*r0.*\)\. No rating was left out for that alone\. Without them, .* stay the same", text
    )


def test_the_hasse_diagram_merges_equals_and_drops_implied_wins():
    wins = {("A", "B"), ("A", "C"), ("A", "D"), ("B", "D"), ("C", "D")}
    groups, edges = hasse_edges("ABCDE", wins)
    assert groups == [("A",), ("B", "C"), ("D",), ("E",)]
    assert edges == [(("A",), ("B", "C")), (("B", "C"), ("D",))]
    assert is_transitive("ABCD", wins)
    assert not is_transitive("ABCD", wins - {("A", "D")})


def test_the_methods_paragraph_has_the_analysis_own_figures():
    analysis = analyze(read_ratings(shared_data("ratings/rankme_likert.csv")), Settings(seed=7))
    paragraph = methods_paragraph(analysis)
    for fact in (
        "914 ratings per question",
        "300 items from 3 systems",
        "0.81 for informativeness",
        "seed 7",
    ):
        assert fact in paragraph


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    table = full_export(systems=HOSTILE, sources=4)
    table = table.drop(columns=[name for name in table if name.startswith("effort")])
    table.columns = [name.replace("natural", HOSTILE_QUESTION) for name in table.columns]
    table["rater"] = table["rater"] + "<i>&_"
    folder = tmp_path_factory.mktemp("hostile") / "report"
    write_report(analyze(ratings_from_table(table)), folder, title="<u>T$", notice="<u>N&", command="<u>C")
    return folder


def test_every_file_is_written_under_a_safe_name(hostile):
    assert [path.name for path in hostile.parent.iterdir()] == ["report"]
    for figure in ("systems", "hasse", "pairwise", "distribution"):
        assert (hostile / f"figures/b_que_b_x-{figure}.pdf").read_bytes().startswith(b"%PDF")
        assert (hostile / f"figures/b_que_b_x-{figure}.svg").exists()
    assert (hostile / "tables/b_que_b_x-comparisons.tex").exists()


def test_names_stay_text_in_the_page(hostile):
    page = html.parse(hostile / "report.html", html.HTMLParser(encoding="utf-8")).getroot()
    assert page.xpath("//script | //b | //i | //u | //link | //img | //@src") == []
    assert all(link.startswith("#") for link in page.xpath("//@href"))
    assert set(HOSTILE[:-1]) <= set(page.xpath("//th/text()"))
    assert page.xpath("//h2/text()")[0] == "Conclusion"
    assert page.xpath("//p[@class='notice']/text()") == ["<u>N&"]


def test_names_stay_text_in_figures_and_spreadsheets(hostile):
    for figure in hostile.glob("figures/*.svg"):
        assert "=SUM(A1)" in etree.parse(figure).getroot().itertext()
    pdf = hostile / "figures/b_que_b_x-systems.pdf"
    assert HOSTILE[1] in subprocess.check_output([program("pdftotext"), pdf, "-"], text=True)
    with (hostile / "tables/b_que_b_x-systems.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert "'=SUM(A1)" in [row["system"] for row in rows]
    systems = json.loads((hostile / "results.json").read_bytes())["questions"][HOSTILE_QUESTION]["systems"]
    assert [float(row["interval_low"]) for row in rows] == [system["interval"][0] for system in systems]


def compiled(folder):
    command = [
        program("pdflatex"),
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "report.tex",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout, subprocess.check_output([program("pdftotext"), folder / "report.pdf", "-"], text=True)


def test_names_stay_text_in_latex(hostile):
    _, text = compiled(hostile)
    for name in ("<script>alert(1)</script>", r"\input{missing}", "[x] *y --z", "[U+4E2D]"):
        assert name in text


@pytest.mark.parametrize(
    ("file", "score", "figure"), [("rankme_likert.csv", (), "0.811"), ("webnlg2020.csv", "Fluency", "90.84")]
)
def test_the_latex_of_real_ratings_compiles_and_fits_the_page(tmp_path, file, score, figure):
    write_report(analyze(read_ratings(shared_data(f"ratings/{file}"), score=score)), tmp_path)
    log, text = compiled(tmp_path)
    assert figure in text  # From the data's README: α of informativeness, and FBConvAI's mean.
    assert not re.search(r"Overfull .* \(\d\d+\.|Float too large", log)


def shapes():
    full = full_export(raters=2, sources=2)
    return {
        "no ratings": full.iloc[:0],
        "only a control": full.iloc[3:4],
        "one rating": full.iloc[:1],
        "one assignment": full.iloc[:4],
        "no systems": full.drop(columns=["system", "source"]),
        "one system": full_export(systems=("only",)),
        "identical answers": full.assign(natural=3, natural_raw=3, effort=3, effort_raw=3),
        "only free text": full.drop(
            columns=[name for name in full if name.startswith(("natural", "effort"))]
        ),
        "every kind, no ratings": full_export(raters=1, every_kind=True).assign(left_out="excluded"),
        "every kind, one assignment": full_export(raters=1, every_kind=True).iloc[:4],
        "every kind, no systems": full_export(raters=2, every_kind=True).drop(columns="system"),
        "100 systems": full_export(systems=[f"s{n}" for n in range(100)], raters=2, sources=2),
    }


@pytest.mark.parametrize(("name", "table"), shapes().items(), ids=shapes())
def test_a_study_of_any_shape_has_a_report_and_terminal_output(tmp_path, capsys, name, table):
    from analysis.report.terminal import print_analysis

    analysis = analyze(ratings_from_table(table))
    page = html.parse(write_report(analysis, tmp_path, page_only=name != "one assignment")).getroot()
    print_analysis(analysis)
    assert conclusion(analysis)
    for text in (page.find("body").text_content(), capsys.readouterr().out):
        assert "Conclusion" in text
        assert not re.search(r"\b(None|nan|inf)\b", text)


def test_every_kind_of_question_is_shown(tmp_path):
    analysis = analyze(ratings_from_table(full_export(every_kind=True)))
    page = html.parse(write_report(analysis, tmp_path, page_only=True)).getroot()
    for question in ("preferred", "ranked", "extremes", "errors"):
        assert page.xpath(f"(//section[@id='q-{question}']//tbody)[1]//th/text()") == ["good", "fair", "poor"]
    for question, option in (("tone", "1"), ("faults", "order"), ("errors", "grammar")):
        assert option in page.xpath(f"//section[@id='q-{question}']//tbody//th/text()")


def test_a_new_report_removes_the_old_ones_files_and_no_others(tmp_path):
    first = ranked("A", "")
    write_report(first, tmp_path)
    (tmp_path / "tables/mine.csv").touch()
    renamed = {"other": replace(first.questions["fluency"], name="other")}
    write_report(replace(first, questions=renamed, losses={"other": Losses()}), tmp_path)
    assert sorted(path.name for path in tmp_path.glob("tables/*.csv")) == ["mine.csv", "other-systems.csv"]


def rated(scores, **options):
    """Analyse `{(rater, system): its scores for sources 0, 1, 2…}`."""
    rows = [(*who, source, score) for who, given in scores.items() for source, score in enumerate(given)]
    table = pd.DataFrame(rows, columns=["rater", "system", "source", "errors"])
    return analyze(ratings_from_table(table, **options))


def test_the_system_with_the_fewest_errors_is_not_said_to_score_highest():
    scores = {("r", "A"): [1, 2, 4], ("r", "B"): [4, 1, 3], ("r", "C"): [2, 5, 2]}
    assert "C scores highest" in conclusion(rated(scores))[0]
    assert "A ranks first" in conclusion(rated(scores, lower_is_better="errors"))[0]


def test_answers_that_never_vary_are_not_blamed_on_the_design():
    said = " ".join(conclusion(rated({(rater, system): [3, 3, 3] for rater in "rs" for system in "AB"})))
    assert "No rater's answers vary" in said
    assert "does not link" not in said


def test_many_raters_of_one_system_each_are_not_called_too_few():
    scores = {(f"{system}{n}", system): [1, 2, 3 + n] for system in "AB" for n in range(6)}
    said = " ".join(conclusion(rated(scores)))
    assert "does not link" in said
    assert "too few raters" not in said


def test_the_methods_paragraph_owns_up_to_raters_without_z():
    file = shared_data("ratings/rankme_likert.csv")
    flat = (pd.read_csv(file).groupby("_worker_id")["naturalness"].nunique() == 1).sum()
    paragraph = methods_paragraph(analyze(read_ratings(file, score="naturalness")))
    assert f"left out {flat} of 16 raters, whose answers did not vary" in paragraph


def test_the_report_gives_each_items_scores_and_without_systems_shows_the_extremes(tmp_path):
    table = pd.DataFrame(
        {
            "rater": list("abcabc"),
            "item": list("xxxyyy"),
            "text": ["=good one"] * 3 + ["bad one"] * 3,
            "fluency": [5, 4, None, 1, 2, 3],
            "tone": ["warm", "cold", "warm", "cold", "cold", "cold"],
        }
    )
    analysis = analyze(ratings_from_table(table, score=["fluency", "tone"], labels="tone"))

    page = html.parse(write_report(analysis, tmp_path)).getroot()

    assert page.xpath("//section[@id='q-fluency']//tbody//th/text()")[:2] == ["=good one", "bad one"]
    # By hand: a rater's two scores are 1/√2 from their mean, and c has a single one.
    assert (tmp_path / "tables/items.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "item,text,fluency_ratings,fluency_mean,fluency_z,tone_ratings,tone_answer,tone_share",
        "x,'=good one,2,4.5,0.707107,3,warm,0.666667",
        "y,bad one,3,2,-0.707107,3,cold,1",
    ]
    assert "3 of 3 gave too few ratings to be checked" in conclusion(analysis)[-1]


def test_the_conclusion_names_the_clearest_difference_in_shares():
    labels = ["fine"] * 45 + ["wrong"] * 5 + ["fine"] * 20 + ["wrong"] * 30
    table = pd.DataFrame(
        {"rater": "a", "item": range(100), "system": ["X"] * 50 + ["Y"] * 50, "label": labels}
    )

    finding, raters, *_ = conclusion(analyze(ratings_from_table(table)))

    assert "“fine” is chosen significantly more often for X than for Y." in finding
    assert "holds for this one rater" in raters
