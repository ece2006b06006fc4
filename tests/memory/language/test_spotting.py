"""All names, numbers and addresses here are fictional."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.language.spotting import Sought

# What is sought, texts that hold it, and texts that do not.
CASES = [
    (
        "Ann",
        ["ANN called", "Ann's car", "Ann\u2019s car", "anns car", "(ann)", "ann.lee@example.org", "ann_42", "Annさん"],
        ["planning", "Anne", "Joann", "annual", "an n"],
    ),
    ("Ann's", ["Met Ann"], ["Met Anna"]),
    ("Mark", ["Ask mark."], ["marked", "market"]),
    ("Don", ["Don's late"], ["I don't know"]),
    ("Will", ["Will Okafor"], ["willing"]),
    ("José", ["JOSE", "Jose\u0301", "Ｊｏｓé", "Jo\u00adsé"], ["Joseph"]),
    ("Muller", ["Frau Müller"], ["Mullery"]),
    ("Müller", ["Mueller", "MULLER"], ["Miller"]),
    ("Mueller", ["Müllers Hund"], ["Miller"]),
    ("Strauß", ["STRAUSS"], ["Straub"]),
    ("Nguyen", ["Nguyễn Văn An"], []),
    ("Łukasz", ["lukasz"], []),
    ("Ann Lee", ["Lee, Ann", "Ann M. Lee", "annlee@example.org", "ann-lee"], ["Ann Smith", "Lee", "Ann sleeps"]),
    ("Zoe Okafor", ["https://crm.example/?q=Zo%C3%AB%20Okafor", "q=Zo%C3%AB+Okafor"], ["Zoe is 100% sure"]),
    ("O'Brien", ["OBrien", "o\u2019brien's", "O Brien"], ["Brien"]),
    ("obrien", ["Mr O'Brien"], []),
    ("Anne-Marie", ["Anne Marie", "Annemarie"], ["Anne"]),
    ("Annemarie", ["Anne-Marie"], []),
    ("Анна", ["письмо Анне", "у АННЫ"], ["ванна"]),
    ("Νίκος", ["ο ΝΙΚΟΣ"], []),
    ("דוד", ["כתבתי לדוד"], []),
    ("محمد", ["اتصلت بمحمد", "مُحَمَّد"], ["أحمد"]),
    ("प्रिया", ["प्रिया को बताओ"], ["प्रीति"]),
    ("田中", ["昨日田中さんに会った"], ["中田さん"]),
    ("山田太郎", ["山田 太郎様"], ["山田花子"]),
    ("김민수", ["김민수에게 전화"], ["김민지"]),
    ("สมชาย", ["คุณสมชายมาแล้ว"], ["สมหญิง"]),
    (
        "+44 20 7946 0958",
        ["020 7946 0958", "+44 (0)20 7946-0958", "00442079460958", "tel:442079460958", "电话02079460958"],
        ["020 7946 0959", "020 7946 09581"],
    ),
    ("020 7946 0958", ["+442079460958", "٠٢٠٧٩٤٦٠٩٥٨"], ["7946"]),
    ("2025550143", ["(202) 555-0143", "+12025550143", "Room 12 202.555.0143"], ["992025550143"]),
    ("Ann (0)", ["Ann has 0"], ["Ann has 10"]),
    ("555-0143", ["(202) 555 0143"], []),
    ("Ann 555-0143", ["5550143 is Ann's"], ["5550143 is Bo's"]),
    ("GB33BUKB20201555555555", ["GB33 BUKB 2020 1555 5555 55"], ["GB33 BUKB 2020 1555 5555 56"]),
    ("ZZ1A 1AA", ["zz1a1aa"], ["ZZ1A 1AB"]),
    ("ORD-4821", ["ord 4821", "ORD4821."], ["ORD-48213", "WORD-4821", "4821"]),
    ("4821", ["#4821", "ORD4821", "4,821"], ["48213", "48.21", "01234567-4821-7abc-8def-0123456789ab"]),
    ("01234567-4821-7ABC-8def-0123456789ab", ["id 01234567-4821-7abc-8def-0123456789ab."], []),
    ("192.0.2.14", ["from 192.0.2.14."], ["192.0.21.4", "192.0.2.145"]),
    (
        "Ann@Example.org",
        ["<ann@example.org>", "mailto:ANN@example.org."],
        ["joann@example.org", "jo.ann@example.org", "ann@example.org.uk", "Ann, example.org"],
    ),
    ("example.org", ["ann@example.org", "https://www.example.org/a"], ["myexample.org"]),
    ("🐝", ["bees🐝"], ["bees"]),
    (".*", ["a .* b"], ["anything"]),
]


@pytest.mark.parametrize(("text", "holders", "others"), CASES, ids=[each[0] for each in CASES])
def test_it_is_found_as_people_write_it_and_not_inside_something_else(text, holders, others):
    sought = Sought(text)

    assert [each for each in [*holders, *others] if sought.is_in([each])] == holders


def test_its_words_may_stand_in_several_values_but_a_number_may_not():
    assert Sought("Ann Lee").is_in(["first", "Ann", "last", "Lee"])
    assert not Sought("5550143").is_in(["555", "0143"])


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.text(min_size=1, max_size=30) | st.text("ao0 1'@.+-()/_ü田я#", min_size=1, max_size=20))
def test_any_text_that_is_not_blank_finds_itself(text):
    sought = Sought(text)

    assert sought.is_in([text]) == bool(sought)
