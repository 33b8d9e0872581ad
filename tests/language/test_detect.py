import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.language.detect import detect_language

TEXTS = {
    "en": "The birds that live on the island cannot fly, and they are active only at night when it is dark.",
    "de": "Die Vögel, die auf der Insel leben, können nicht fliegen und sind nur in der Nacht aktiv.",
    "fr": "Les oiseaux qui vivent sur cette île ne peuvent pas voler et ne sont actifs que pendant la nuit.",
    "es": "Las aves que viven en la isla no pueden volar y son activas por la noche, cuando hay poca luz.",
    "pt": "As aves que vivem na ilha não podem voar e são ativas durante a noite, quando há pouca luz.",
    "it": "Gli uccelli che vivono su questa isola non possono volare e sono attivi solo di notte.",
    "nl": "De vogels die op het eiland leven kunnen niet vliegen en zijn alleen in de nacht actief.",
    "sv": "Fåglarna som lever på ön kan inte flyga och är bara aktiva när det är mörkt.",
    "pl": "Ptaki, które żyją na tej wyspie, nie latają i są aktywne tylko w nocy, gdy jest ciemno.",
    "tr": "Bu adada yaşayan kuşlar uçamaz ve daha çok gece için uyum sağlamış bir tür olarak bilinir.",
    "ru": "Птицы, которые живут на этом острове, не умеют летать и активны только ночью.",
    "uk": "Птахи, які живуть на острові, не вміють літати і активні лише вночі, коли вже темно.",
    "ar": "الطيور التي تعيش في هذه الجزيرة لا تطير وهي نشطة في الليل.",
    "fa": "پرندگانی که در این جزیره هستند پرواز را از یاد برده‌اند و این عجیب است.",
    "hi": "इस द्वीप पर रहने वाले पक्षी उड़ नहीं सकते और रात में सक्रिय होते हैं।",
    "ja": "この島に住む鳥は飛ぶことができず、夜にだけ活動する。",
    "zh": "生活在这个岛上的鸟类不会飞，只在夜间活动。",
    "ko": "이 섬에 사는 새들은 날지 못하고 밤에만 활동한다.",
    "th": "นกที่อาศัยอยู่บนเกาะนี้บินไม่ได้",
    "el": "Τα πουλιά που ζουν στο νησί δεν πετούν.",
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("declared", ["", "en-US", "zh"])
def test_clear_text_decides_whatever_is_declared(language, declared):
    assert detect_language(TEXTS[language], declared) == language


@pytest.mark.parametrize(("declared", "code"), [("de-CH", "de"), (" PT_br", "pt"), ("nb", "no"), ("{{lang}}", "")])
def test_the_declaration_stands_when_the_text_says_little(declared, code):
    assert detect_language("Kiwi 2024", declared) == code


def test_a_language_without_a_list_is_not_taken_for_its_relative():
    text = "Die voëls wat op die eiland leef kan nie vlieg nie en is ook in die nag aktief, maar hulle is van hier."
    assert detect_language(text, "af") == "af"


def test_an_english_notice_does_not_hide_a_german_page():
    assert detect_language(TEXTS["en"] * 4 + TEXTS["de"] * 40) == "de"


def test_a_quoted_name_in_another_script_changes_nothing():
    assert detect_language(TEXTS["en"] + " (東京, Москва)") == "en"


@pytest.mark.parametrize("text", ["", "12 34 56", "x = a + b * y", "Apteryx australis"])
def test_text_without_evidence_has_no_language(text):
    assert detect_language(text) == ""


@given(st.text(), st.text(max_size=6))
def test_the_answer_is_a_code_or_nothing(text, declared):
    assert len(detect_language(text, declared)) in (0, 2)
