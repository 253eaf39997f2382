import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.text.tokens import terms


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Deploying servers", "deployed server"),
        ("getUserById", "get_user_by_id"),
        ("Cafe\u0301", "cafe"),
        ("Straße in Łódź", "strasse in lodz"),
        ("ＡＰＩ　ｋｅｙ", "api key"),
        ("port\u00a0eighty", "port eighty"),
        ("hyphen\u00adation", "hyphenation"),
        ("Ada’s bike", "Ada bike"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("كتاب علي", "کتاب علی"),
    ],
)
def test_spellings_of_the_same_words_give_the_same_terms(stored, typed):
    assert terms(stored) == terms(typed) != []


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("getUserById", "user"),
        ("getUserById", "getuserbyid"),
        ("parseHTTPResponse", "http"),
        ("db-prod-2", "prod 2"),
        ("src/api/client.go", "client"),
        ("python3", "python"),
        ("周五下午部署测试环境", "部署"),
        ("用Docker部署", "docker"),
        ("서울에서 산다", "서울"),
        ("می\u200cخواهم", "میخواهم"),
        ("می\u200cخواهم", "می خواهم"),
        ("Is a 👩\u200d🚒 now", "👩🚒"),
    ],
)
def test_a_part_of_a_word_is_among_its_terms(stored, typed):
    assert set() < set(terms(typed)) <= set(terms(stored))


def test_languages_that_differ_by_a_symbol_stay_apart():
    assert terms("C, C# and C++.") == ["c", "c#", "c++"]


def test_indic_vowel_signs_do_not_split_a_word():
    assert terms("हिन्दी") == ["हिन्दी"]


def test_filler_gives_no_terms():
    assert terms("What is it that they don't have? 是的") == []


@given(st.text())
def test_composed_and_decomposed_text_give_the_same_terms(text):
    assert terms(unicodedata.normalize("NFC", text)) == terms(unicodedata.normalize("NFD", text))


@given(st.text(st.characters(codec="ascii")))
def test_the_fast_path_for_ascii_changes_no_term(text):
    assert terms(text + " é") == [*terms(text), "e"]
