"""Damaged input is read or refused, never more. benchmarks/fuzz.py searches further."""

from random import Random

import pytest

from analysis.errors import InputError
from analysis.reading import read_ratings
from tests.support.parsers import AWKWARD, PARSERS


def damaged(data, random):
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(data) + 1)
        end = start + random.choice([0, 0, 1, 1, 3, 20])
        data = data[:start] + random.choice([*AWKWARD, b"", data[start:end] * 3]) + data[end:]
    return data


@pytest.mark.parametrize("name", PARSERS)
def test_valid_input_is_read_and_damaged_input_raises_only_input_errors(tmp_path, name):
    parser, random = PARSERS[name], Random(name)
    for seed in parser.seeds:
        parser.read(seed, tmp_path)

    for _ in range(40):
        parser.survives(damaged(random.choice(parser.seeds), random), tmp_path)


def test_mturk_inputs_with_very_long_numbers_are_read(tmp_path):
    number = "1" * 5000
    header = f"HITId,WorkerId,Input.s{number},Input.model{number},Input.{'.' * 30_000}x,Answer.s{number}"
    (tmp_path / "batch.csv").write_text(f"{header}\nh,w,a,x,y,1\n")

    assert len(read_ratings(tmp_path / "batch.csv").rows) == 1


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("unigram_files", b'\1{"the": ' + b"1" * 5000 + b"}"),
        ("unigram_files", b"\1" + b"[" * 100_000),
        ("unigram_files", b'\1{"\\ud800": 1}'),
        ("study_file", b'title: "\\UFFFFFFFF"'),
        ("study_file", b"%YAML 1.9\n---\ntitle: T"),
        ("study_file", b'"\\ud800": 1'),
    ],
    ids=["long number", "deep nesting", "half a character", "no character", "no version", "half a name"],
)
def test_what_a_library_stumbles_over_is_refused_by_name(tmp_path, name, data):
    with pytest.raises(InputError, match=r"(file\.json|study\.yaml)") as refusal:
        PARSERS[name].read(data, tmp_path)

    assert str(refusal.value).isprintable()
