"""From a researcher's files to the sentence pairs that the generators take."""

from analysis.codemix.reading.brackets import parse_brackets
from analysis.codemix.reading.conllu import parse_conllu
from analysis.codemix.reading.dictionary import read_dictionary
from analysis.codemix.reading.pairs import PairFile, read_pairs
from analysis.codemix.reading.writing import check_pairs_name, write_pairs, write_trees

__all__ = [
    "PairFile",
    "check_pairs_name",
    "parse_brackets",
    "parse_conllu",
    "read_dictionary",
    "read_pairs",
    "write_pairs",
    "write_trees",
]
