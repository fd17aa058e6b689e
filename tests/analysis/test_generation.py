import random
import re
from collections import Counter

import pytest
from scipy import stats

from analysis.codemix.generation import ANY, Mixer, Settings, Unusable, automaton
from analysis.codemix.generation.display import detokenized, with_whole_words
from analysis.codemix.generation.methods import GRAMMATICAL, HEURISTIC, stricter_methods
from analysis.codemix.generation.run import SWITCH_BUCKETS
from analysis.codemix.links import parse_links
from analysis.codemix.pair import Pair, Parse, Span, WordClass, WordKind
from analysis.codemix.reading import parse_brackets, read_dictionary
from analysis.errors import InputError
from tests.needs import shared_data
from tests.support import brute_force

SUPERCONDUCTOR = (
    "(S (NP (DT A) (NN superconductor))"
    " (VP (VBZ levitates) (PP (IN on) (NP (DT a) (JJ magnetic) (NN track)))))"
)
APPLE = "(S (NP (DT The) (NN boy)) (VP (VBD ate) (NP (DT a) (JJ red) (NN apple))))"
FIGURE_1 = [
    "Un superconductor levita sobre a magnetic track",
    "Un superconductor levita sobre una pista magnetic",
    "Un superconductor levita sobre a pista magnética",
    "A superconductor levitates on a magnetic magnética",
    "Levita un superconductor sobre a magnetic track",
]


def pair_of(tree, translation, links, **more):
    parse, second = parse_brackets(tree), tuple(translation.split())
    return Pair(parse.words, second, tuple(parse_links(links, len(parse.words), len(second))), parse, **more)


def figure_1(
    translation="Un superconductor levita sobre una pista magnética", links="0-0 1-1 2-2", **options
):
    pair = pair_of(SUPERCONDUCTOR, translation, links + " 3-3 4-4 5-6 6-5")
    linked = {}
    for i, j in pair.links:
        linked.setdefault(pair.first[i].lower(), []).append(pair.second[j].lower())
    return Mixer(pair, Settings(("en", "es"), **{"dictionary": linked, **options}))


def apple(translation="ladke ne ek laal seb khaaya", **more):
    return Mixer(pair_of(APPLE, translation, "1-0 2-5 3-2 4-3 5-4", **more), Settings(("en", "hi")))


def allowed(sentences):
    return [number for number, text in enumerate(FIGURE_1, 1) if text in sentences]


def by_bucket(sentences):
    return [sentences.count(each).value for each in (range(1), *SWITCH_BUCKETS.values())]


def texts(sample):
    return [" ".join(word.text for word in words) for words in sample]


@pytest.mark.parametrize(
    ("method", "count", "buckets", "allows"),
    [
        ("ec", 32, [2, 8, 12, 10, 0, 0], [1, 3]),
        ("ec+ls", 80, [2, 10, 22, 42, 4, 0], [1, 2, 3]),
        ("ml", 24, [2, 10, 10, 2, 0, 0], [1, 2]),
        ("ml+cc", 24, [2, 10, 10, 2, 0, 0], [1, 2]),
        ("ml+v", 40, [2, 10, 16, 12, 0, 0], [1, 2]),
        ("ml+dt", 40, [2, 12, 16, 10, 0, 0], [1, 2, 3]),
        ("ml+in", 40, [2, 10, 12, 14, 2, 0], [1, 2]),
        ("ml+nst", 64, [2, 10, 20, 30, 2, 0], [1, 2]),
        ("aligned", 128, [4, 20, 40, 60, 4, 0], [1, 2, 3]),
        ("parallel", 64, None, [1, 3, 4]),
        ("dict", 208, None, [1, 2, 3]),
    ],
)
def test_figure_1_of_pratapa_and_choudhury(method, count, buckets, allows):
    sentences = figure_1().sentences(method)

    assert sentences.count(ANY) == (count, True)
    assert buckets in (None, by_bucket(sentences))
    assert allowed(sentences) == allows


def test_figure_1_under_other_conventions():
    differing = figure_1("Un supraconductor levita sobre una pista magnética")
    counts = [differing.sentences(method).count(ANY).value for method in GRAMMATICAL]

    assert counts == [64, 160, 36, 64, 36, 80, 60, 128]
    assert figure_1(matrix="es").sentences("ml").count(ANY).value == 12
    assert [part.value for part in figure_1().overlap("ml", "ec")] == [12, 10, 20]
    assert [part.value for part in figure_1().overlap("ec", "aligned")] == [0, 30, 94]
    assert [part.value for part in figure_1().overlap("aligned", "ml&ec")] == [114, 10, 0]
    assert figure_1().sentences("ml|ec").count().value == 12 + 10 + 20


def test_figure_1_with_a_real_dictionary():
    sentences = figure_1(dictionary=read_dictionary(shared_data("parallel/dictionary.en-es.txt"))).sentences(
        "dict"
    )

    assert (sentences.count(ANY).value, allowed(sentences)) == (140, [2])


def test_a_phrase_that_the_translation_splits_is_dissolved():
    mixer = figure_1("Levita un superconductor sobre una pista magnética", "0-1 1-2 2-0")

    for method, count in (("ec", 32), ("ml", 24), ("ml+v", 48)):
        assert mixer.sentences(method).count(ANY).value == count
        assert {1, 5} & set(allowed(mixer.sentences(method))) == {5}


def test_unaligned_words_and_a_verb_at_the_end():
    mixer = apple()
    counts = [mixer.sentences(method).count(ANY).value for method in (*GRAMMATICAL, "aligned", "parallel")]
    verdicts = {
        "The boy ek laal seb khaaya": [True, True, True],
        "boy ne ek red apple khaaya": [False, True, True],
        "ladke ne a red apple khaaya": [False, True, True],
        "The boy ate ek red apple": [True, True, False],
        "ladke ne ek laal seb ate": [False, False, False],
    }

    assert counts == [25, 56, 30, 62, 30, 48, 30, 64, 64, 64]
    assert by_bucket(mixer.sentences("ec"))[:4] == [2, 4, 10, 9]
    assert by_bucket(mixer.sentences("ml"))[:4] == [2, 7, 9, 12]
    assert [part.value for part in mixer.overlap("ml", "ec")] == [14, 14, 9]
    assert {
        text: [text in mixer.sentences(m) for m in ("ec", "ec+ls", "ml")] for text in verdicts
    } == verdicts


def test_wac_and_pac_put_english_into_romanised_hindi():
    def only(mixer, method):
        return texts(mixer.sentences(method).sample(5, random.Random(0)))

    hindi = "लड़के ने एक लाल सेब खाया"

    assert only(apple(), "wac") == only(apple(), "pac") == ["boy ne ek red apple khaaya"]
    assert only(apple(hindi), "wac") == ["boy ne ek red apple khaya"]
    assert only(apple(hindi, key_phrases=(("Ate", "a", "red", "apple"),)), "pac") == [
        "ladke ne ate a red apple"
    ]
    assert only(apple(key_phrases=(("ate", "a"),)), "pac") == []


def test_unaligned_words_do_not_lean_on_punctuation():
    pair = pair_of("(S (NP (NN Rain)) (VP (VBZ falls) (RB down)) (. .))", "Lluvia cae .", "0-0 1-1 3-2")

    sentences = Mixer(pair, Settings(("en", "es"))).sentences("ec")

    assert sorted(texts(sentences.sample(9, random.Random(0)))) == ["Lluvia falls down .", "Rain cae ."]


def random_pair(chance, repeats):
    lengths = chance.randint(2, 6), chance.randint(2, 6)
    words = ["ab", "bc"] if repeats else [[f"a{n}" for n in range(9)], [f"b{n}" for n in range(9)]]
    first, second = (tuple(chance.choices(each, k=n)) for each, n in zip(words, lengths, strict=True))
    targets = chance.sample(range(lengths[1]), lengths[1])
    links = {
        (i, j) for i, j in zip(range(lengths[0]), targets, strict=False) if not i or chance.random() < 0.8
    }
    if chance.random() < 0.3:
        links.add((chance.randrange(lengths[0]), chance.randrange(lengths[1])))

    def spans(start, stop):
        if chance.random() < 0.7:
            yield Span(start, stop, chance.choice(["NP", "PP", "VP", "S"]))
        if stop - start > 1:
            middle = chance.randrange(start + 1, stop)
            yield from (*spans(start, middle), *spans(middle, stop))

    kinds = tuple(WordKind(chance.choice([WordClass.LEX] * 4 + list(WordClass))) for _ in first)
    return Pair(first, second, tuple(sorted(links)), Parse(first, kinds, tuple(spans(0, len(first)))))


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_counts_samples_and_membership_agree_with_brute_force(seed, repeats):
    chance = random.Random(seed)
    for _ in range(12):
        pair = random_pair(chance, repeats)
        dictionary = {word: chance.choices(pair.second, k=chance.randrange(3)) for word in pair.first}
        settings = Settings(("en", chance.choice(["es", "hi"])), dictionary)
        mixer = Mixer(pair, settings)
        methods = (*GRAMMATICAL, "ml+v+dt+nst", *HEURISTIC)
        listed = {m: brute_force.sentences(pair, m, settings.leans_back, dictionary) for m in methods}
        probes = chance.choices(sorted(set().union(*listed.values())), k=8)
        for method in methods:
            for without in {(), stricter_methods(method), (chance.choice(methods),)}:
                expected = {
                    t: n for t, n in listed[method].items() if not any(t in listed[m] for m in without)
                }
                sentences, case = mixer.sentences(method, without), (pair, method, without)
                found = {n: sentences.count(range(n, n + 1)).value for n in range(12)}
                assert +Counter(found) == Counter(expected.values()), case
                assert [text in sentences for text in probes] == [text in expected for text in probes], case
                asked = chance.choice([ANY[1:], range(2, 3)])
                mixed = sorted(text for text, switches in expected.items() if switches in asked)
                assert sorted(texts(sentences.sample(10**6, chance, asked))) == mixed, case
        both = {text for text, n in listed["ml"].items() if n and text in listed["ec"]}
        assert sorted(texts(mixer.sentences("ml&ec").sample(10**6, chance))) == sorted(both)
        assert mixer.sentences("ml&ec").count().value == len(both)


def repetitive():
    tree = "(NP (ADJP (RB very) (RB very)) (NP (JJ big) (NN dog)))"
    return Mixer(pair_of(tree, "muy muy perro grande", "0-1 1-0 2-3 3-2"), Settings(("en", "es")))


@pytest.mark.parametrize(
    ("mixer", "method", "switches"), [(figure_1, "ec+ls", range(3, 5)), (repetitive, "ec+ls", ANY[1:])]
)
def test_every_sentence_is_equally_likely(mixer, method, switches):
    sentences, chance = mixer().sentences(method), random.Random(0)

    drawn = Counter(texts(sentences.sample(1, chance, switches))[0] for _ in range(3000))

    assert len(drawn) == sentences.count(switches).value
    assert stats.chisquare(list(drawn.values())).pvalue > 0.01


def test_a_count_too_hard_to_get_exactly_is_estimated_and_says_so(monkeypatch):
    tree = "(S " + "(ADJP (RB very) (RB very)) " * 6 + ")"
    pair = pair_of(tree, "muy " * 12, " ".join(f"{i}-{i ^ 1}" for i in range(12)))
    assert Mixer(pair, Settings(("en", "es"))).sentences("aligned").count() == (2**12 - 2, True)
    monkeypatch.setattr(automaton, "MOST_STEPS", 5)

    estimate = Mixer(pair, Settings(("en", "es"))).sentences("aligned").count()

    assert not estimate.exact
    assert estimate.value == pytest.approx(2**12 - 2, rel=0.05)


def test_the_longest_and_deepest_pair_is_counted_exactly():
    n = 150
    first, kinds = tuple(f"a{i}" for i in range(n)), (WordKind(WordClass.LEX),) * n
    parse = Parse(first, kinds, tuple(Span(i, n, "NP") for i in range(n)))
    pair = Pair(first, tuple(f"b{i}" for i in range(n)), tuple((i, n - 1 - i) for i in range(n)), parse)
    mixer = Mixer(pair, Settings(("en", "es")))

    assert mixer.sentences("aligned").count(ANY) == (2 * 2**n, True)
    assert texts(mixer.sentences("ml").sample(1, random.Random(0)))[0] in mixer.sentences("ml+nst")


def test_what_a_method_cannot_use_is_explained():
    mixer = Mixer(Pair(("a",), ("b",), link_problem="malformed link: x"), Settings(("en", "es")))

    assert mixer.sentences("parallel").count(ANY).value == 2
    with pytest.raises(Unusable, match="malformed link"):
        mixer.sentences("aligned")
    with pytest.raises(InputError, match="needs a dictionary"):
        mixer.sentences("dict")
    with pytest.raises(InputError, match="no method"):
        mixer.sentences("ec+v")


def test_detokenizing_joins_punctuation_and_moves_the_capital():
    tree = "(S (NP (NP (JJ Big) (NNS dogs)) (-LRB- -LRB-) (NNP Ana) (-RRB- -RRB-)) (VBP bark) (. .))"
    pair = pair_of(tree, "Perros grandes ( Ana ) ladran .", "0-1 1-0 2-2 3-3 4-4 5-5 6-6")
    sample = Mixer(pair, Settings(("en", "es"))).sentences("aligned").sample(99, random.Random(0))

    shown = texts(detokenized(words, pair, ("en", "es")) for words in sample)

    assert {"Dogs big (Ana) ladran.", "Grandes perros (Ana) bark."} <= set(shown)


def test_detokenizing_keeps_words_whole_and_marks_paired():
    first, second = (
        ("“", "Ana", "'s", "e", "-", "mail", "”", ",", "sent"),
        ('"', "correo", "de", "Ana", '"', "enviado"),
    )
    pair = with_whole_words(Pair(first, second, ((0, 0), (1, 3), (2, 2), (5, 1), (6, 4), (8, 5))))
    sample = Mixer(pair, Settings(("en", "es"))).sentences("aligned").sample(999, random.Random(0))

    shown = texts(detokenized(words, pair, ("en", "es")) for words in sample)

    assert "“Ana's correo”, sent" in shown
    assert all(re.fullmatch("“((Ana's|de Ana|e-mail|correo) ?){2}”,? (sent|enviado)", text) for text in shown)


@pytest.mark.parametrize(
    ("second", "links"),
    [
        ("gatos , no perros viejos", "0-0 1-1 2-2 3-4 5-4 6-3"),
        ("gatos - no perros viejos", "0-0 1-1 2-2 3-4 5-4 6-3"),
        ("gatos -no perros viejos", "0-0 1-1 2-1 3-3 5-3 6-2"),
    ],
)
def test_detokenizing_tells_a_dash_from_a_hyphen(second, links):
    first, second = ("cats", "-", "not", "age", "-", "old", "dogs"), tuple(second.split())
    pair = with_whole_words(Pair(first, second, tuple(parse_links(links, len(first), len(second)))))
    sample = Mixer(pair, Settings(("en", "es"))).sentences("aligned").sample(999, random.Random(0), ANY)

    assert "cats – not age-old dogs" in texts(detokenized(words, pair, ("en", "es")) for words in sample)


def test_detokenizing_keeps_a_plural_possessive_with_its_word():
    pair = with_whole_words(Pair(("dogs", "'", "bowl"), ("plato", "de", "perros"), ((0, 2), (1, 1), (2, 0))))
    sample = Mixer(pair, Settings(("en", "es"))).sentences("aligned").sample(99, random.Random(0))

    shown = set(texts(detokenized(words, pair, ("en", "es")) for words in sample))

    assert shown == {"dogs’ plato", "plato dogs’", "de perros bowl", "bowl de perros"}


def test_any_code_of_a_postpositional_language_is_known_and_a_name_is_pointed_out():
    assert [Settings(("en", code)).leans_back[1] for code in ("hi", "hin", "hi-Latn", "es")] == [True] * 3 + [
        False
    ]
    assert not Settings(("en", "hin")).notes()
    assert '"hindi" is not a language code' in Settings(("en", "hindi")).notes()[0]
