import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalsuggest.log import is_masked, mask
from goaltext import fold


@pytest.mark.parametrize(
    "number",
    [
        *("212-555-0187", "(212) 555-0187", "212.555.0187", "2125550187", "555-0187"),
        *("+1 (212) 555-0187", "+44 20 7946 0958", "+45 20123456", "06 12 34 56 78"),
        *("01.23.45.67.89", "030/1234567-8", "20 12 34 56", "13812345678", "212–555–0187"),
        *("4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005"),
        *("078-05-1120", "078051120", "qq 12 34 56 c", "QQ123456C", "12345678z", "s1234567d"),
        *("11010519491231002x", "123.456.789-09", "19850101-1234", "131052-308t"),
        *("rssmra85t10a562s", "de89 3704 0044 0532 0130 00", "gb29nwbk60161331926819"),
        *("２１２５５５０１８７", "٠٥٠١٢٣٤٥٦٧", "2019851234", "212 555 0187"),
        *("4111,1111,1111,1111", "223_45_6789", "612.34.56.78", "212−555−0187", "555−0187"),
        *("4111·1111·1111·1111", "223:45:6789", "223 -- 45 -- 6789", "090ー1234ー5678"),
        *("4111*1111*1111*1111", "212\u200b555\u200b0187", "06.1.23.45.67.8", "223|45|6789"),
    ],
)
def test_phone_card_and_id_numbers_are_masked(number):
    assert mask(f"lost {number} help") == "lost [number] help"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ann.lee+x@mail.uni.example login", "[email] login"),
        ('"ann@uni.example"', '"[email]"'),
        ("mailto:o'neil@uni.example, 12@b.co", "mailto:[email], [email]"),
        ("ann%40uni.example", "[email]"),
        ("zoë@universität.example", "[email]"),
        ("电话13812345678", "电话[number]"),
        ("ssn078051120", "ssn[number]"),
        ("555-0187 2024", "[number]"),
        ("room 12 555-0187", "room [number]"),
        ("room 2 555-0187", "room [number]"),
    ],
)
def test_only_the_personal_part_is_masked(text, masked):
    assert mask(text) == masked
    assert is_masked(masked)


@pytest.mark.parametrize(
    "text",
    [
        *("9854804", "error 0x80070005", "2024-2025 fees", "cs 101.2", "nba 2k12", "80070005"),
        *("2023-2024 2024-2025", "2023/24 2024/25", "2024-01-15", "15.01.2024 - 19.01.2024"),
        *("2024-01-15 10:30", "cve-2021-44228", "windows 10.0.19041.1234", "192.168.100.200"),
        *("978-0-306-40615-7", "isbn 0306406152", "10.1038/s41586-020-2649-2", "3.14159265358"),
        *("xbox 360 250 gb", "react@18.2.0", "@media print", "iso 9001 2015", "1920x1080"),
        *("kb5034441", "office 365 2021", "rfc 7231", "500-1000 students", "$1,000,000,000"),
        *("2024-01-15 10:30:15", "10.0.0.1:8080", "250,000,000 people"),
    ],
)
def test_other_numbers_are_left_alone(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from([*"0125-. @+(x", "a.bc", "555", "2024", "qq", "z"])).map("".join))
def test_masking_twice_changes_nothing_more_and_keeps_a_query_folded(text):
    masked = mask(fold(text))
    assert mask(masked) == masked == fold(masked)
