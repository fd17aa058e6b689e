"""Published figures for public data, as listed in ../shared/data/README.md."""

from dataclasses import asdict

import pandas as pd
import pytest

from analysis.orders.z_scores import system_means, z_scores
from analysis.pipeline import analyze
from analysis.reading import read_ratings
from tests.analysis.generated import close
from tests.needs import shared_data


def questions(name, **options):
    return analyze(read_ratings(shared_data(name), **options)).questions


def only_question(name, **options):
    (result,) = questions(name, **options).values()
    return result


def test_krippendorffs_2011_example():
    alpha = only_question("agreement/krippendorff2011_4x12.csv", wide=True).alpha

    assert (alpha.nominal, alpha.ordinal, alpha.interval, alpha.ratio) == close(
        (0.743, 0.815, 0.849, 0.797), 5e-4
    )


def test_fleiss_1971_diagnoses():
    assert only_question("agreement/fleiss1971_diagnoses.csv", wide=True).agreement.fleiss_kappa == close(
        0.4302, 5e-5
    )


def test_shrout_and_fleiss_1979_table():
    icc = only_question("agreement/shrout_fleiss1979.csv", wide=True).agreement.icc

    published = {
        "icc1_1": 0.17,
        "icc2_1": 0.29,
        "icc3_1": 0.71,
        "icc1_k": 0.44,
        "icc2_k": 0.62,
        "icc3_k": 0.91,
    }
    assert asdict(icc) == close(published | {"k": 4}, 5e-3)


@pytest.mark.parametrize("pair", ["bn-hi", "zu-xh"])
def test_wmt21_official_scores(pair):
    official = pd.read_csv(shared_data(f"ratings/wmt21_{pair}.official.tsv"), sep="\t").set_index("SYS")

    result = only_question(f"ratings/wmt21_{pair}.tsv")

    assert {s.system: s.mean for s in result.systems} == close(official["RAW.SCR"].to_dict(), 1e-6)
    assert {s.system: s.z for s in result.systems} == close(official["Z.SCR"].to_dict(), 1e-6)
    assert {s.system: s.items for s in result.systems} == official["N"].to_dict()
    assert result.method.raters_fixed


def test_wmt22_scores_are_already_z():
    table = pd.read_csv(shared_data("ratings/wmt22_de-en.tsv"), sep="\t").rename(
        columns={"WorkerId": "rater"}
    )

    assert (len(table), table["rater"].nunique()) == (26_154, 151)
    assert z_scores(table).corr(table["score"]) > 0.99


def test_webnlg_fluency():
    result = only_question("ratings/webnlg2020.csv", score=["Fluency"])
    found = [
        next(s for s in result.systems if s.system.startswith(name)) for name in ("FBConvAI", "Amazon", "OSU")
    ]

    assert (result.ratings, len(result.systems), result.raters) == (8_453, 17, 88)
    assert [s.mean for s in found] == close([90.837, 90.286, 90.066], 5e-4)
    assert [s.z for s in found] == close([0.326, 0.324, 0.322], 5e-4)


def test_webnlg_published_z_divides_by_n():
    table = pd.read_csv(shared_data("ratings/webnlg2020.csv")).rename(columns={"Fluency": "score"})
    n = table.groupby("rater")["score"].transform("size")
    # The published figures also need a z of 0 for the two raters who gave a single rating.
    table = table.assign(item=table["source"], z=(z_scores(table) * (n / (n - 1)) ** 0.5).fillna(0))

    z = system_means(table)["z"]

    found = [z[z.index.str.startswith(name)].item() for name in ("FBConvAI", "Amazon", "OSU")]
    assert found == close([0.327, 0.326, 0.323], 5e-4)


def test_rankme_interval_alpha():
    results = questions("ratings/rankme_likert.csv")

    found = {name: result.alpha.interval for name, result in results.items()}
    assert found == close({"informativeness": 0.8113, "naturalness": 0.0240, "quality": 0.0091}, 5e-5)
    assert (results["quality"].ratings, results["quality"].items, len(results["quality"].systems)) == (
        914,
        300,
        3,
    )
    assert "near zero" in results["naturalness"].agreement.note
