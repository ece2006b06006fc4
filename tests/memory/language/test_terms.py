import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from memory.base.errors import SetupError
from memory.language.normalising import normalise
from memory.language.spelling import forms
from memory.language.terms import analyser, query_terms, terms

# A query, and a text that has its word in another form.
PAIRS = """
    السكري | مصابة بالسكري
    بالسكري | لديه سكري
    احمد | اسمه أحمد
    مدرسه | تعمل في المدرسة
    سيارات | اشترى سيارة
    سيارتي | السيارة حمراء
    أين يسكن علي | اسمه علي
    محمد | هدية لمحمد
    кошка | Аллергия на кошку
    Москва | Живёт в Москве
    елка | Купила ёлку
    Иван | Я звонила Ивану
    Иваном | Это Иван
    γάτα | Έχει δύο γάτες
    ΣΚΥΛΟΣ | Αγαπά τους σκύλους
    ירושלים | גרה בירושלים
    כלב | אוהב את הכלבים
    לכלב | הכלב שלי חולה
    סוכרת | חולה בסוכרת
    किताब | उसे किताबें पसंद हैं
    लड़का | दो लडके हैं
    gata | Tiene dos gatos
    trabajar | Trabaja de enfermera
    canción | Le gustan las canciones
    alergico | Es alérgica a los cacahuetes
    Katze | Hat zwei Katzen
    Haus | Kauft Häuser
    Häuser | Hat ein Haus am See
    Kindern | Die Kinder sind klein
    Briefmarke | Zeichnet Briefmarken
    cheval | Elle a deux chevaux
    travailler | Travaille dans une banque
    gatto | Ha due gatti
    cozinhar | Não cozinha em casa
    boek | Leest graag boeken
    kot | Ma dwa koty
    kitap | Kitapları çok sever
    running | She runs in the park
    Wo sind die Bienen? | Bienen
"""
INFLECTED = [line.strip().split(" | ") for line in PAIRS.strip().splitlines()]


def finds(query, text):
    return not set(terms(text)).isdisjoint(form for term in query_terms(query) for form in forms(term))


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("  Keeps\tBEES\r\n\u00a0too ", "keeps bees too"),
        ("Cafe\u0301", "caf\u00e9"),
        ("Straße ΟΔΟΣ İ", "strasse οδοσ i\u0307"),
        ("Ｃ＋＋ ﬁne ① ㎒ ｶﾞ", "c++ fine 1 mhz ガ"),
        ("C, C++ and C#!", "c, c++ and c#!"),
        ("J\u030c", "\u01f0"),
        ("it’s a\u200bb 🐝", "it’s a\u200bb 🐝"),
    ],
)
def test_the_normal_form_that_stored_digests_depend_on_never_changes(text, normalised):
    assert normalise(text) == normalised


@given(st.text(st.characters() | st.sampled_from("aE\u0301\u0316\u0345\u0f73\uff9e\u1100\u1161"), min_size=1))
def test_a_long_text_gets_the_same_normal_form_as_unicode_defines(piece):
    text = piece * (1 + 1000 // len(piece))
    expected = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())

    assert normalise(text) == " ".join(expected.split())


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("bee", "Keeps bees"),
        ("running", "She runs daily"),
        ("cafe", "Met at the Café."),
        ("CAFÉS", "a cafe"),
        ("lodz", "Born in Łódź"),
        ("istanbul", "İstanbul'da"),
        ("αθηνα", "Αθήνα"),
        ("Ada", "Ada’s hive"),
        ("James's", "James' car"),
        ("école", "à l'école"),
        ("node", "Writes Node.js"),
        ("3.14", "about 3.14."),
        ("C++", "我用C++17写程序"),
        ("The Who", "Saw The Who live"),
        ("🐝", "likes 🐝\ufe0f"),
        ("cooperate", "co\u00adoperate"),
        ("花生", "我对花生过敏"),
        ("猫", "我喜欢熊猫和小狗"),
        ("大学", "她在北京大学读书"),
        ("東京", "東京都に住んでいます"),
        ("コーヒー", "毎朝アイスｺｰﾋｰを飲みます"),
        ("ねこ", "うちのねこはかわいい"),
        ("서울", "서울에서 살아요"),
        ("커피를", "커피가 좋아요"),
        ("집", "집에서 일해요"),
        ("알레르기", "땅콩알레르기가 있어요"),
        ("iphone", "iPhone을 써요"),
        ("กุ้ง", "ฉันชอบกินข้าวผัดกุ้ง"),
        ("ปลา", "มะม่วงน้ำปลาหวาน"),
        ("น้ำ", "ฉันดื่มน้ำทุกวัน"),
        ("ชา", "ฉันชอบดื่มชาเขียว"),
        ("किताब", "मेरी किताब यहाँ है"),
        ("كتب", "كَتَبَ"),
    ],
)
def test_a_query_finds_its_word(query, text):
    assert finds(query, text)


@pytest.mark.parametrize("language", ["english", "german", "russian"])
def test_a_word_is_found_in_another_form_whatever_language_is_assumed(settings, language):
    settings.LANGUAGE = language

    assert [pair for pair in INFLECTED if not finds(*pair)] == []


def test_one_account_finds_them_all_by_keyword(agent):
    agent.save_all([text for _, text in INFLECTED], kind="fact")

    assert [query for query, text in INFLECTED if text not in agent.recall(query, mode="keyword", limit=3)] == []


def test_the_form_that_was_asked_for_comes_before_a_guess(agent):
    agent.save_all(["גרה במלון", "קנתה בלון", "Tiene un gato", "Tiene una gata"], kind="fact")

    assert [agent.recall(query, mode="keyword")[0] for query in ("מלון", "gato")] == ["גרה במלון", "Tiene un gato"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("¿Dónde está el gato?", "El coche está en la calle"),
        ("die Katze", "Die Tochter ist sechs"),
        ("Où est le chat ?", "Le vélo est rouge"),
        ("Где у меня кошка?", "У меня есть сын"),
        ("Πού είναι η γάτα μου;", "Η κόρη μου είναι έξι"),
        ("أين هي القطة", "هي في البيت"),
        ("איפה החתול שלי", "הבת שלי גרה בחיפה"),
        ("मेरी बिल्ली कहाँ है", "मेरी किताब यहाँ है"),
        ("Carla", "Works with Carl"),
        ("corner", "Grows corn"),
    ],
)
def test_neither_a_stop_word_nor_another_languages_stem_is_a_match(query, text):
    assert not finds(query, text)


@pytest.mark.parametrize("text", ["Visited Los Angeles", "Son plays chess", "red hat", "Ben drives vans", "AI ethics"])
def test_english_that_looks_foreign_keeps_its_terms(text):
    assert terms(text) == query_terms(text) == Stemmer.Stemmer("english").stemWords(text.lower().split())


@pytest.mark.parametrize("query", ["bees", "Häuser", "trabajando", "بالسكري", "לכלב", "кошки"])
def test_a_query_of_one_word_is_one_term(query):
    assert len(query_terms(query)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C", "C++"),
        ("C", "C#"),
        ("C++", "C#"),
        ("Don", "don't"),
        ("Ada's", "Bob's"),
        ("3.14", "14"),
        ("ข้าว", "ขาว"),
        ("かき", "かぎ"),
        ("パン", "バン"),
        ("कम", "काम"),
        ("мой", "мои"),
        ("花生", "我住在北京"),
        ("서울", "부산에서"),
    ],
)
def test_different_words_share_no_term(one, other):
    assert terms(one)
    assert terms(other)
    assert not set(terms(one)) & set(terms(other))


def test_a_query_drops_its_stop_words_unless_it_has_nothing_else():
    assert query_terms("What's in the cans she buys?") == ["can", "buy"]
    assert query_terms("The Who") == ["the", "who"]


def test_repeats_are_kept_and_punctuation_is_not():
    assert terms("Bees, bees... BEES?! --") == ["bee", "bee", "bee"]


@given(st.text(st.characters(exclude_categories=[])))
def test_any_text_gives_terms_that_can_be_stored(text):
    assert all(term.encode() for term in terms(text))


def test_the_language_chooses_the_stemmer_and_changes_the_analyser(settings):
    english = analyser()
    assert terms("Kindern") != terms("Kind")

    settings.LANGUAGE = "german"

    assert terms("Kindern") == terms("Kind")
    assert analyser() != english


def test_an_unknown_language_is_answered_with_the_known_ones(settings):
    settings.LANGUAGE = "klingon"

    with pytest.raises(SetupError, match=r"KEEPWELL_LANGUAGE .* german"):
        analyser()


def test_threads_do_not_mix_their_words():
    texts = [f"{word} 東京 กินข้าว " * 200 for word in ("running", "hives", "studies", "cafés")]
    barrier = threading.Barrier(len(texts))

    def together(text):
        barrier.wait()
        return terms(text)

    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(together, texts)) == [terms(text) for text in texts]
