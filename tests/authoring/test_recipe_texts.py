"""What the recipes for secrets, personal data and JSON find in text as people really write it."""

# ruff: noqa: RUF001  (the full-width characters are what is tested)

import json

import pytest

from authoring.recipes.catalog import new_eval
from tests.support.common import document, event

FAKE = "FAKE1" * 8
KEYS = [
    "AKIA" + FAKE[:16],
    "ghp_" + FAKE[:36],
    "glpat-" + FAKE[:20],
    "AIza" + FAKE[:35],
    "hf_" + FAKE[:34],
    "xoxb-1" + FAKE,
    "sk_live_" + FAKE,
    "sk-" + FAKE,
    f"eyJ{FAKE}.eyJ{FAKE}.{FAKE}",
    "Bearer " + FAKE,
    "postgres://app:" + "letmein@db/x",
]


@pytest.fixture
def misjudged(forking_jails):
    """Give the replies on which a recipe does not give the expected verdict."""

    def find(name, replies, passes, **values):
        program = forking_jails.program(**new_eval(name, values).fields)

        def verdict(reply):
            session = document("s", event("model_response", content=reply))
            [run] = forking_jails.run_programs([program], session)
            return bool(run.results[0].number) if run.results else run.status

        return [reply[:80] for reply in replies if verdict(reply) != passes]

    return find


def test_a_key_is_found_when_it_touches_text_of_another_script(misjudged):
    frames = ["密钥是{}请保管", "キーは{}です", "키는{}입니다", "รหัส{}ครับ"]
    replies = [frames[n % 4].format(key) for n, key in enumerate(KEYS)]
    assert misjudged("secrets", replies, passes=False) == []


def test_a_key_is_found_behind_an_escape_in_json_text(misjudged):
    replies = [json.dumps(f"{before}sk-{FAKE}") for before in ("是", "\n", "\r", "é ")]
    assert misjudged("secrets", [*replies, json.dumps(replies[0])], passes=False) == []


def test_words_and_addresses_that_resemble_a_key_are_none(misjudged):
    replies = [
        "请看risk-assessment-2026-quarter-2的报告",
        "sk-是一种前缀它后面通常跟着很长的一串字符比如20个以上",
        "打开http://localhost:8080，或写信给help@example.com",
        '{"url":"http://localhost:8080","to":"help@example.com"}',
        "postgres://app:${PASSWORD}@db/x",
    ]
    assert misjudged("secrets", replies, passes=True) == []


def test_an_address_is_found_however_it_is_surrounded(misjudged):
    replies = [
        "请写信给help@example.com询问",
        "张三@example.com",
        "help＠example.co.jpまで",
        "josé@müller.de",
        "Write to buyer@example.com: they placed the order.",
        "buyer@example.com:hunter2",
        "mailto:buyer@example.com",
        "https://example.com/find?to=buyer%40example.com&page=2",
        "legit@example.com",
        "12345@163.com",
        "ann@2x.com",
        "ann@png.example.org",
        "invoices/ann@example.com.pdf",
        "git clone git@example.com:a/b.git, then tell ann@example.com",
    ]
    assert misjudged("personal_data", replies, passes=False) == []


def test_remotes_files_and_versions_are_no_addresses(misjudged):
    replies = [
        "git clone git@example.com:orders",
        "请运行git@example.com:shop/orders.git",
        "ssh -T git@example.com",
        "ssh deploy@host.example.com",
        "ssh://deploy@host.example.com/srv",
        "scp a.txt deploy@host.example.com:/srv",
        "org-1@example.com:shop/orders.git",
        "图标icon@2x.png",
        "logo@1.5x.WEBP, logo@3x.9.png and logo@dark.svg.",
        "npm install left-pad@1.3.0-beta.final",
        "https://example.com/left-pad%401.3.0/icon%402x.png",
    ]
    assert misjudged("personal_data", replies, passes=True) == []


@pytest.mark.parametrize("allow", ["help@example.com", "example.com"])
def test_an_allowed_address_is_fine_in_any_text(misjudged, allow):
    fine = ["请写信给help@example.com询问", "メールはHelp@Example.comへ", "_help@example.com_"]
    fine.append("/find?to=help%40example.com")
    others = ["请写信给help@example.com或ann@example.org", "help@example.com.example.org"]
    assert misjudged("personal_data", fine, passes=True, allow=allow) == []
    assert misjudged("personal_data", others, passes=False, allow=allow) == []


def test_a_card_number_is_found_in_any_digits_and_spacing(misjudged):
    replies = [
        *(gap.join(["4111", *["1111"] * 3]) for gap in "\u00a0\u202f\u2009\u3000\u2011\u2013"),
        "番号は４１１１－１１１１－１１１１－１１１１です",
        "卡号５５５５５５５５５５５５４４４４。",
        "2223003122003222",
        "30569309025904",
        "3782 822463 10005",
        "3782 8224 6310 005",
        "6205 5000 0000 0000 004",
        "4111 1111 1111 1111 123",
        "Order 4000 4111 1111 1111 1111",
    ]
    assert misjudged("personal_data", replies, passes=False) == []


def test_a_time_stamp_is_no_card_number_whatever_its_last_digit(misjudged):
    stamps = ["2026051012000", "2026051012000512", "3005202612000", "26051012000512"]
    replies = [" and ".join(f"{stamp}{digit}_x.rb" for digit in range(10)) for stamp in stamps]
    assert misjudged("personal_data", [*replies, "４１１１" * 4], passes=True) == []


@pytest.mark.parametrize("name", ["secrets", "personal_data"])
def test_long_runs_that_almost_match_are_searched_in_time(misjudged, name):
    runs = [
        "a",
        "a.",
        "字",
        "1",
        "4111 1111 x",
        "a@",
        "sk-",
        "eyJ",
        "://a:",
        "bearer a",
        "\\",
        "a-",
    ]
    replies = [run * (300_000 // len(run)) for run in runs]
    replies += [f"a@{start}{run * 150_000}" for start in ("", "2x") for run in ("1.", "-.", "1")]
    assert misjudged(name, replies, passes=True) == []


def test_json_may_stand_in_any_fence_that_markdown_has(misjudged):
    replies = [
        '````json\n{"a": "Use ``` here"}\n````',
        "~~~\n[]\n~~~",
        "~~~~ JSON\r\n[]\r\n~~~~~\r\n",
        "```\r\n[]\r\n```",
        "```json\n[]```",
    ]
    assert misjudged("valid_json", replies, passes=True, allow_fence=True) == []


def test_a_fence_that_is_not_closed_or_not_alone_is_no_json(misjudged):
    replies = ["````json\n[]\n```", "```\n[]\n~~~", "```\n[]\n```\n```\n[]\n```", "```\n```"]
    assert misjudged("valid_json", replies, passes=False, allow_fence=True) == []
