"""What the masker finds, and what it leaves."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from authoring.masking import masker as limits
from authoring.masking.detectors import WINDOW
from authoring.masking.masker import Masker, TooMuchToMask
from authoring.masking.rules import KINDS, BadRules, OwnPattern, Rules
from authoring.masking.specimens import _MADE_UP, example_of
from authoring.recipes.sensitive import SECRETS

ADDRESS, CARD, KEY = "ana@shop.org", "4539148803436467", "sk-" + "a1B2" * 6


def masked(value, *patterns, allow=(), key=b"k"):
    own = [OwnPattern(f"own{n}", each) for n, each in enumerate(patterns)]
    return Masker(Rules.checked(KINDS, own, allow), key).mask(value)


def shape(value, *patterns, **options):
    return re.sub(r":[0-9a-f]{20}\]", "]", masked(value, *patterns, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Write to {ADDRESS}.", "Write to [email]."),
        (f"...{ADDRESS},bo@shop.org", "...[email],[email]"),
        ("请写信给ana\uff20shop.org谢谢", "请写信给[email]谢谢"),
        (f"{ADDRESS}+bo@shop.org_cy@shop.org", "[email]+[email]_[email]"),
        ("GET /find?to=ana%40shop.org&cc=li%40163.com", "GET /find?to=[email]&cc=[email]"),
        ("smtp://ana%40shop.org:hunter2@mail", "smtp://ana%40shop.org:[secret]@mail"),
        ("card LIKE '%4012888888881881%'", "card LIKE '%[card]%'"),
        ("4539 1488 0343 6467 123", "[card] 123"),
        ("4539\u00a01488\u00a00343\u00a06467", "[card]"),
        ("".join(chr(0xFF10 + int(digit)) for digit in CARD), "[card]"),
        ("3782 822463 10005", "[card]"),
        (f"Bearer {KEY}", "Bearer [secret]"),
        (rf"said 'Hi\n{ADDRESS}\nbye'", r"said 'Hi\n[email]\nbye'"),
        (r"to ana\u0040shop.org\u002c then", r"to [email]\u002c then"),
        (rf"a\\n{KEY}", r"a\\n[secret]"),
        (r"at https:\/\/app:hunter2@db\/x", r"at https:\/\/app:[secret]@db\/x"),
        ("postgres://app:hunter2@db.shop.org/x", "postgres://app:[email][secret]/x"),
        (f'{{"card": {CARD}}}\n{{"n": 1}}', '{"card": "[card]"}\n{"n": 1}'),
        (f"key: {_MADE_UP['secret'][-1]} ok", "key: [secret] ok"),
        (_MADE_UP["secret"][-1].rpartition("\n")[0] + "\n(cut)", "[secret]\n(cut)"),
        (f"half \ud83d of {ADDRESS}", "half \ud83d of [email]"),
    ],
)
def test_a_value_becomes_a_placeholder_of_its_kind(text, expected):
    assert shape(text) == expected
    assert masked(masked(text)) == masked(text)


@pytest.mark.parametrize(
    "value",
    [
        "git@github.com:a/b.git icon@2x.png 4539148803436468",
        [1778414400000000, "1778414400000000005", 20260510120004, 0.4539148803436467],
        {"source": {"span_id": CARD}, "flags": [True, None, float("nan"), 10**400]},
    ],
)
def test_times_ids_and_lookalikes_are_left(value):
    assert masked(value) is value


def test_an_address_in_a_url_gets_the_placeholder_of_the_plain_one():
    assert masked("/users/ana%40shop.org") == "/users/" + masked(ADDRESS)


def test_every_form_of_secret_that_the_recipe_knows_is_masked():
    for pattern in SECRETS.values():
        found = [each for each in _MADE_UP["secret"] if re.search(pattern, each)]
        assert found and all("a1B2c3D4" not in masked(each).lower() for each in found)
        assert all("[secret]" in shape(each) for each in found)


def test_a_value_has_one_placeholder_wherever_it_stands():
    inner = json.dumps({"to": ADDRESS, ADDRESS: int(CARD)}).replace("@", r"\u0040")
    found = masked({ADDRESS: [CARD, int(CARD), float(CARD)], "text": json.dumps([inner], indent=1)})
    address, card = masked(ADDRESS), masked(CARD)
    assert re.fullmatch(r"\[email:[0-9a-f]{20}\]", address)
    assert found[address] == [card] * 3
    assert json.loads(json.loads(found["text"])[0]) == {"to": address, address: card}
    assert found["text"].startswith('[\n "')


def test_another_value_or_another_key_gives_another_placeholder():
    assert len({masked(ADDRESS), masked("A" + ADDRESS[1:]), masked(ADDRESS, key=b"other")}) == 3


PIECES = st.sampled_from([ADDRESS, CARD, KEY, *' \n\t"\\é🙂,', "\\n", "word", "EMP-12"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=6).map("".join), max_size=4))
def test_texts_are_masked_alike_alone_together_and_as_json(texts):
    alone = [masked(each, r"EMP-\d+\W?") for each in texts]
    assert masked(texts, r"EMP-\d+\W?") == alone
    assert json.loads(masked(json.dumps(texts), r"EMP-\d+\W?")) == alone


@pytest.mark.parametrize("value", [ADDRESS, "4539 1488 0343 6467", KEY, "EMP-123456"])
def test_a_value_across_the_end_of_a_window_is_masked_whole(value):
    for before in range(WINDOW - len(value) - 1, WINDOW + 2):
        text = masked(f"{' ' * before}{value} end", r"EMP-\d+|\d{3}Z")
        assert text.strip() == masked(value, r"EMP-\d+") + " end", before


def test_allowed_values_are_left_however_they_are_written():
    text = "Help@Shop.org bo@ours.org ana@shop.org 4539-1488-0343-6467"
    allow = "help@shop.org", "ours.org", "4539 1488 0343 6467"
    assert shape(text, allow=allow) == text.replace(ADDRESS, "[email]")


def test_a_pattern_may_mask_only_its_group_named_value():
    assert shape("PIN: 1234, room 1234", r"PIN: (?P<value>\d{4})") == "PIN: [own0], room 1234"


def test_a_pattern_does_not_hide_a_built_in_kind():
    assert shape(f"<{ADDRESS}>", "<[^>]+>") == "[own0][email]"


@pytest.mark.parametrize(
    ("pattern", "why"),
    [("(?<=a)b", "RE2"), ("x*", "empty"), ("[a-z]+", "structure"), (r"\Ax1", "may not use")],
)
def test_a_pattern_that_cannot_work_is_refused(pattern, why):
    with pytest.raises(BadRules, match=why):
        masked("", pattern)


def test_an_example_is_made_from_a_pattern_or_asked_for():
    assert example_of(OwnPattern("staff", r"\b(?:EMP|X)-\d{3}[^a-z]+")) == "EMP-1111"
    with pytest.raises(BadRules, match="--example staff="):
        example_of(OwnPattern("staff", r"\p{Greek}{4}"))


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert masked(text := "x" * 100_000, "(x+x+)+y") is text


@pytest.mark.parametrize("limit", ["MOST_VALUES", "MOST_GROWTH", "MOST_SECONDS"])
def test_masking_is_given_up_at_each_limit(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, -1)
    with pytest.raises(TooMuchToMask):
        masked(ADDRESS)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^EMP-\d+$", "EMP-123456"),
        (r'pin="(?P<value>\d+)"', 'pin="1234"'),
        (r"a\t\d+", "a\t12"),
        (r"pin=\W\d+", 'pin="1234"'),
    ],
)
def test_a_pattern_finds_in_a_text_of_json_what_it_finds_outside(pattern, text):
    alone = masked(text, pattern)
    assert "[own0:" in alone
    assert json.loads(masked(json.dumps({"id": text}), pattern)) == {"id": alone}
