"""The forms of secrets, e-mail addresses and card numbers, as regular expressions.

The recipes and masking share them.
They need no flags, match text as it was written, and take time in proportion to its length: a
repetition without a bound can only begin at the start of a run of its characters.
"""

# Chinese and Japanese put no space between words, so only ASCII may count as a part of the key or
# of the word before it. That is what `(?a)` does to `\b` and `\w`.
_ASIAN = r"\u2e80-\ud7ff\uff00-\uffef"
SECRETS = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "an AWS access key": r"(?a)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"(?a)\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,})",
    "a GitLab token": r"(?a)\bglpat-[\w-]{20,}",
    "a Google API key": r"(?a)\bAIza[\w-]{35,}",
    "a Hugging Face token": r"(?a)\bhf_[A-Za-z0-9]{34,}",
    "a Slack token": r"(?a)\bxox[abeprs]-[0-9][A-Za-z0-9-]{10,}",
    "a Stripe key": r"(?a)\b[rs]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "an API key": r"(?a)(?<![\w-])sk-(?=[\w-]*[A-Z0-9])[\w-]{20,}",
    "a JSON Web Token": r"(?a)(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    "a bearer token": r"(?a)\b[Bb]earer (?=[\w.~+/-]*[0-9])[\w.~+/-]{20,}",
    "a password in a URL": (
        rf"://[^\s:/@\x22{_ASIAN}]*+:(?![$<{{*])[^\s/@\x22{_ASIAN}]{{1,200}}+@"
    ),
}
# Masking looks for a secret only near its clue, which RE2 and Python read alike.
SECRET_CLUES = {
    "a private key": "PRIVATE",
    "an AWS access key": "AKIA|ASIA",
    "a GitHub token": "gh[pousr]_|github_pat_",
    "a GitLab token": "glpat-",
    "a Google API key": "AIza",
    "a Hugging Face token": "hf_",
    "a Slack token": "xox[abeprs]-",
    "a Stripe key": "k_live_|k_test_",
    "an API key": "sk-",
    "a JSON Web Token": r"\.eyJ",
    "a bearer token": "earer",
    "a password in a URL": "://",
}

# Latin, Greek and Cyrillic letters. The name before the @ is in these or else in another script,
# so that the Chinese words which touch an address are no part of it.
_LETTERS = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1eff"
_NAME = rf"[{_LETTERS}0-9_.%+-]"
_OTHER_SCRIPT = rf"[^\W{_LETTERS}0-9_]"
_FILE_TYPE = "(?i:png|jpe?g|gif|webp|avif|heic|svg|ico|bmp|tiff?|pdf|css|js|json|tgz|service)"
# An image for a sharper screen, such as icon@2x.png, a package's version, or any other file.
_FILE = (
    r"\d+\.\d+\.\d"
    rf"|(?:\d+(?:\.\d+)?x[A-Za-z0-9.-]*|[A-Za-z0-9-]++)\.{_FILE_TYPE}(?!\.?[A-Za-z])"
)
# An account on a machine: git@host, ssh user@host, ssh://user@host or user@host:some/path.
_BEFORE_AN_ACCOUNT = r"(?<!://)(?<!(?<![A-Za-z])ssh )(?!git@)"
_PATH = r":(?:[~/]|\d{2,5}/[A-Za-z]|[A-Za-z_.][A-Za-z0-9_.-]{0,100}(?:/|\.git))"
EMAIL = (
    rf"{_BEFORE_AN_ACCOUNT}(?:(?<!{_NAME}){_NAME}++|(?<!{_OTHER_SCRIPT}){_OTHER_SCRIPT}++)"
    rf"[@\uff20](?!{_FILE})(?>(?:[{_LETTERS}0-9-]++\.)+[A-Za-z]{{2,}})(?!{_PATH})"
)
# The @ of an address in a URL. A card's number may follow a percent sign too, but has no dot after
# it, and a name that a colon follows belongs to a password.
AT_IN_A_URL = r"%40(?=[A-Za-z0-9-]{1,63}\.[A-Za-z0-9])(?![\w.-]{1,255}:)"

# `\d` is a digit of any script, full-width ones included. Groups are set apart by any kind of
# space or dash.
CARD_GAP = r"[ \u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\u2010-\u2015\u2212\u30fc\uff0d-]"
# No issuer's numbers begin with 0, 1, 20 or 21, which rules out time stamps that begin with the
# year or count from 1970. The rest are those that begin with the day or with a two-digit year.
_ISSUER = r"(?=[3-6\uff13-\uff16]|[2\uff12][2-7\uff12-\uff17](?!\d{12,13}(?!\d)))"
_DAY_FIRST = r"3[01](?:0[1-9]|1[0-2])20\d\d[0-2]\d[0-5]\d[0-5]\d(?:\d{3})?(?!\d)"
# A match is a card number only if it passes Luhn's check. The group `more` is the last three digits
# of a long number, or else something that follows a usual one, such as its security code.
CARD = (
    rf"(?<![A-Za-z\d])(?<!\d\.){_ISSUER}(?!{_DAY_FIRST})"
    rf"(?P<number>\d{{14,19}}|\d{{4}}{CARD_GAP}\d{{6}}{CARD_GAP}\d{{4,5}}"
    rf"|(?:\d{{4}}{CARD_GAP}){{3}}\d{{3,4}})(?P<more>{CARD_GAP}\d{{3}})?(?![A-Za-z\d])"
)


def placeholder_of(kind: str) -> str:
    """Return the form of what masking puts in the place of a value of this kind."""
    return rf"\[{kind}:[0-9a-f]{{20}}\]"
