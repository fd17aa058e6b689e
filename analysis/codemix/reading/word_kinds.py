"""What a part-of-speech tag says about switching a word. The Penn classes are GCM's (Rizvi et al. 2021)."""

from analysis.codemix.pair import WordClass, WordKind

_NAME = WordKind(WordClass.LEX, is_nominal=True, is_name=True)
_NOMINAL = WordKind(WordClass.LEX, is_nominal=True)
_CONTENT = WordKind(WordClass.LEX)
_FIXED = WordKind(WordClass.FIX)
_PUNCTUATION = WordKind(WordClass.FIX, is_punctuation=True)

_TAGS = {
    # Penn Treebank tags, and universal ones.
    _NAME: ("NNP NNPS", "PROPN"),
    _NOMINAL: ("NN NNS JJ JJR JJS", "NOUN ADJ"),
    _CONTENT: ("RB RBR RBS CD FW RP SYM UH VBN", "ADV NUM INTJ SYM X"),
    WordKind(WordClass.V): ("VB VBD VBG VBP VBZ MD", "VERB AUX"),
    WordKind(WordClass.CC): ("CC", "CCONJ CONJ"),
    WordKind(WordClass.DT): ("DT PDT WDT", "DET"),
    WordKind(WordClass.IN): ("IN TO", "ADP SCONJ"),
    _FIXED: ("PRP PRP$ WP WP$ WRB EX POS", "PRON PART"),
    _PUNCTUATION: (". , : `` '' \" -LRB- -RRB- HYPH NFP", "PUNCT"),
}
_PENN = {tag: kind for kind, (tags, _) in _TAGS.items() for tag in tags.split()}
_UNIVERSAL = {tag: kind for kind, (_, tags) in _TAGS.items() for tag in tags.split()}
_STEMS = ("NN", "JJ", "RB", "VB")


def tag_kind(tag: str) -> WordKind:
    """For a Penn tag or a universal one. Any other tag is a word that never switches alone."""
    return _PENN.get(tag) or _UNIVERSAL.get(tag) or _PENN.get(tag[:2] if tag[:2] in _STEMS else "", _FIXED)


def dependency_kind(upos: str, xpos: str, relation: str) -> WordKind:
    kind = _UNIVERSAL.get(upos) or tag_kind(xpos)
    if xpos == "VBN" or relation in ("compound:prt", "prt"):
        return kind if kind.word_class is WordClass.LEX else _CONTENT
    return _PENN["TO"] if xpos == "TO" else kind


def penn_tag(kind: WordKind) -> str:
    """One tag that stands for all those of this kind."""
    return _TAGS[kind][0].split()[0]
