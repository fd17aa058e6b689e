import math
import random
from itertools import chain, product

import numpy as np
import pytest
import wordfreq

from analysis.codemix.languages import batches, word_tagger
from analysis.codemix.languages.chain import context_log_odds
from analysis.codemix.languages.tagged_file import TaggedText, read_tagged
from analysis.codemix.languages.trained import TrainedTagger
from analysis.errors import InputError
from analysis.extras import has_lm
from tests.needs import missing, shared_data

EN_ES = ("en", "es")
ENGLISH = "we would like to know what they have been doing with their time"
SPANISH = "pero ellos quieren saber cuando vamos para la casa con los amigos"


def tags_of(tagger, text):
    return " ".join(tagger.tag([text.split()])[0])


def conll(path, *runs):
    """One sentence for each text and the tag of its tokens."""
    blocks = ["".join(f"{token}\t{tag}\n" for token in text.split()) for text, tag in runs]
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("languages", "text", "tags"),
    [
        ("en es", "I think que mañana vamos to the beach", "en en es es es en en en"),
        ("es en", "I think que mañana vamos to the beach", "en en es es es en en en"),
        ("en es", "give me a call", "en en en en"),
        ("en es", "ella me va a llamar", "es es es es es"),
        ("en es", '¿QUIERES "something", amigo?😂 don’t', "es en es en"),
        ("en es", "holaaaaa sooooo goooood", "es en en"),
        ("en es", "man\u0303ana #BestDayEver #FelizCumpleaños", "es en es"),
        ("en es", "desparramadísimos unfluffiness", "es en"),
        ("en es", "ayer hablamos con Jeff sobre eso", "es es es es es es"),
        ("en es", "hello привет", "en other"),
        ("eng spa", "thanks gracias", "eng spa"),
        ("en hi", "मैं office जा रहा हूँ। to", "hi en hi hi hi en"),
        ("hi en", "मैं office जा रहा हूँ। to", "hi en hi hi hi en"),
        (
            "en hi",
            "mujhe ye movie bahut acchi lagi but the ending was bad",
            "hi hi en hi hi hi en en en en en",
        ),
        ("tr hi", "İYİ günler नमस्ते", "tr tr hi"),
        ("ko en", "오늘 meeting 있어요 a", "ko en ko en"),
    ],
)
def test_words_are_tagged_with_no_set_up(languages, text, tags):
    assert tags_of(word_tagger(languages.split()), text) == tags


def test_what_is_no_word_is_other():
    tokens = "@maria (@bob_1) https://t.co/abc www.example.org example.com me@example.org 12:30 $5 ... 😂 ❤️"
    assert set(tags_of(word_tagger(EN_ES), f"{tokens} :D xD RT &amp; #1 1️⃣").split()) == {"other"}


def test_a_sentence_gets_the_same_tags_whatever_stands_around_it(monkeypatch):
    tagger = word_tagger(EN_ES)
    sentences = [[], ENGLISH.split(), ["no"], ["!"], SPANISH.split(), ["me"], []]
    alone = [tagger.tag([tokens])[0] for tokens in sentences]
    assert list(map(len, alone)) == list(map(len, sentences))
    assert tagger.tag(sentences) == alone
    monkeypatch.setattr(batches, "_BATCH_TOKENS", 5)
    assert tagger.tag(sentences) == alone
    assert tagger.tag([]) == []


def test_the_chain_agrees_with_summing_over_every_tagging():
    own = np.array([2.0, -0.5, -3.0, 1.0])
    switches = [0.15, 0.3, 0.15]  # The third word follows punctuation.

    def weight(path):
        steps = (s if a != b else 1 - s for a, b, s in zip(path, path[1:], switches, strict=False))
        return math.exp(own @ path) * math.prod(steps)

    paths = list(product((0, 1), repeat=4))
    totals = [[sum(weight(p) for p in paths if p[word] == side) for side in (0, 1)] for word in range(4)]
    before, after = context_log_odds(own, np.array([0, 1, 3, 4]), np.zeros(4, dtype=int))
    assert before + own + after == pytest.approx([math.log(yes / no) for no, yes in totals])


@pytest.mark.parametrize(
    ("languages", "cause"),
    [
        (("en", "sw"), 'no word list for the language "sw"'),
        (("English", "es"), 'no word list for the language "English"'),
        (("en", "EN"), "two different languages"),
        (("en", "other"), "two different languages"),
        (("en", "e s"), "two different languages"),
    ],
)
def test_unusable_languages_are_refused(languages, cause):
    with pytest.raises(InputError, match=cause):
        word_tagger(languages)


def test_a_tagged_file_may_have_comments_spaces_and_more_columns(tmp_path):
    path = tmp_path / "t.conll"
    lines = ["\ufeff# id = 1", "#yolo\ten", "#\tother", " \tother", "sí   es", "\t", "", '"ok"\t"en"\tINTJ']
    path.write_bytes("\r\n".join(lines).encode())
    assert read_tagged(path) == TaggedText([["#yolo", "#", "sí"], ["ok"]], [["en", "other", "es"], ["en"]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a\ten\nhola\n", 'line 2: "hola" has no tag'),
        (b"# nothing\n\n", "no tagged tokens"),
        (b"a\ten\ns\xed\tes\n", "line 2: the text is not UTF-8"),
    ],
)
def test_a_bad_tagged_file_is_explained(tmp_path, content, cause):
    (tmp_path / "t.conll").write_bytes(content)
    with pytest.raises(InputError, match=rf"t\.conll.*{cause}"):
        read_tagged(tmp_path / "t.conll")


@pytest.mark.parametrize(
    ("english", "spanish"), [("lang1", "lang2"), ("lang2", "lang1"), ("ENG", "SPA"), ("B-en", "I-es")]
)
@pytest.mark.parametrize("languages", [EN_ES, EN_ES[::-1]])
def test_the_meaning_of_tags_is_worked_out_and_told(tmp_path, languages, english, spanish):
    path = conll(tmp_path / "t", (ENGLISH, english), (SPANISH, spanish), ("Obama Madrid", "ne"))
    tagger = word_tagger(languages, path)
    assert tags_of(tagger, "they said que vamos !") == "en en es es other"
    assert f"{english} is en" in tagger.description
    assert "read as other: ne" in tagger.description


@pytest.mark.parametrize(
    ("runs", "stated", "cause"),
    [
        ([(ENGLISH, "es"), (SPANISH, "en")], None, 'the words tagged "en" look like es'),
        ([(ENGLISH, "a"), (ENGLISH, "b"), (SPANISH, "c")], None, "cannot tell which tags"),
        ([(ENGLISH, "a"), (SPANISH, "a")], None, "cannot tell which tags"),
        ([(ENGLISH, "a"), ("nous voulons savoir pourquoi ils sont", "b")], None, "cannot tell which tags"),
        ([("1 2", "en"), ("3", "es")], None, "no words in en to learn from"),
        ([("1", f"word{n}") for n in range(101)], None, "101 values, too many for tags"),
        ([(ENGLISH, "a"), (SPANISH, "b")], {"c": "en"}, 'no tag "c". The tags are a, b'),
        ([(ENGLISH, "a"), (SPANISH, "b")], {"a": "fr"}, "write one of en, es, other"),
    ],
)
def test_doubtful_tags_are_refused(tmp_path, runs, stated, cause):
    with pytest.raises(InputError, match=cause):
        word_tagger(EN_ES, conll(tmp_path / "t", *runs), tags=stated)


def test_stated_tags_serve_a_language_without_a_word_list(tmp_path):
    path = conll(tmp_path / "t", (ENGLISH, "a"), ("ninataka kwenda sokoni kesho na rafiki yangu", "b"))
    tagger = word_tagger(("sw", "en"), path, tags={"b": "sw"})
    assert tags_of(tagger, "they would kwenda sokoni") == "en en sw sw"


def test_a_trained_tagger_follows_its_files_conventions(tmp_path):
    draw = random.Random(0)
    runs = [
        (" ".join(draw.sample(f"{text} {extra}".split(), 8)), tag)
        for text, extra, tag in [(ENGLISH, "1 20", "en"), (SPANISH, "selfie", "es"), ("Obama " * 8, "", "ne")]
        * 40
    ]
    tagger = word_tagger(EN_ES, conll(tmp_path / "t", *runs))
    assert tags_of(tagger, "selfie") == "es"
    assert tags_of(tagger, "they have 7 , Obama @x नमस्ते") == "en en en other other other other"
    assert "gives numbers a language" in tagger.description
    assert tagger.tag([[], ["!"]]) == [[], ["other"]]
    assert tagger.tag([[]]) == [[]]


def test_accuracy_on_real_tweets_kept_out_of_training():
    """A floor against regressions. One fold is too noisy for more: the benchmark runs all five."""
    text = read_tagged(shared_data("tagged/es-en.conll"))
    kept = [n for n in range(len(text.tags)) if n % 5]
    training = TaggedText([text.sentences[n] for n in kept], [text.tags[n] for n in kept])
    truth = {"lang1": "en", "lang2": "es"}
    for tagger, least in (word_tagger(EN_ES), 0.97), (TrainedTagger(EN_ES, training, "tweets"), 0.985):
        pairs = zip(chain(*text.tags[::5]), chain(*tagger.tag(text.sentences[::5])), strict=True)
        assert np.mean([truth[tag] == found for tag, found in pairs if tag in truth]) >= least


def lookup_model(folder, labels):
    """A BERT with no layers and 32 positions, which gives its first label to common Spanish words."""
    if not has_lm():
        missing("needs the lm extra")
    import torch
    import transformers

    english = set(wordfreq.top_n_list("en", 300))
    spanish = set(wordfreq.top_n_list("es", 300)) - english
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "¿", "?", "##x", *sorted(english | spanish)]
    tokenizer = transformers.BertTokenizer({piece: n for n, piece in enumerate(pieces)}, strip_accents=False)
    sizes = {
        "hidden_size": 2,
        "num_hidden_layers": 0,
        "num_attention_heads": 1,
        "max_position_embeddings": 32,
    }
    config = transformers.BertConfig(vocab_size=len(pieces), id2label=dict(enumerate(labels)), **sizes)
    model = transformers.BertForTokenClassification(config)
    with torch.no_grad():
        rows = [[9.0, 0.0] if piece in spanish else [0.0, 9.0] for piece in pieces]
        model.bert.embeddings.word_embeddings.weight.copy_(torch.tensor(rows))
        model.classifier.weight.copy_(torch.eye(2))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_models_labels_are_worked_out_and_a_long_text_is_read_to_its_end(tmp_path):
    tagger = word_tagger(EN_ES, model=lookup_model(tmp_path, ["LABEL_0", "LABEL_1"]))
    assert "LABEL_1 is en, LABEL_0 is es" in tagger.description
    assert tags_of(tagger, "they ¿cuando? perox \u200b @the with") == "en es es other other en"
    tags = random.Random(0).choices(EN_ES, k=300)
    long = [{"en": "with", "es": "¿peroxx"}[tag] for tag in tags]
    assert tagger.tag([["pero"], long, []]) == [["es"], tags, []]


def test_a_model_with_misleading_labels_needs_them_stated(tmp_path):
    model = lookup_model(tmp_path, ["en", "es"])
    with pytest.raises(InputError, match='the words tagged "en" look like es'):
        word_tagger(EN_ES, model=model)
    assert tags_of(word_tagger(EN_ES, model=model, tags={"en": "es", "es": "en"}), "with pero") == "en es"
