"""Parses a description's text into concepts, names and numbers."""

import re

from authoring.profiles.profile import Profile
from authoring.recipes.english import lexicon
from authoring.recipes.english.description import Description, known_tools
from authoring.recipes.english.lexicon import PHRASES, stem

_QUOTED = re.compile(r"""`([^`]+)`|"([^"]+)"|(?<!\w)'(.+?)'(?!\w)""")
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u2018\u2019\u2013\u2014", "\"\"''--")
_SCALES = {"k": 1e3, "m": 1e6, "hundred": 100, "thousand": 1e3, "million": 1e6}
_NUMBER = re.compile(
    r"(?<![\w@.])(\d{1,3}(?:[, ]\d{3}){1,4}(?!\d)|\d{0,15}\.\d+|\d{1,15})"
    rf" ?({'|'.join(_SCALES)})?\b"
)
_AFTER_A_BOUND = "(?:(?<=than )|(?<=least )|(?<=most )|(?<=exactly )|(?<=only ))"
_NUMERALS = (
    (r"half an?(?= minute| second| hour)", "0.5"),
    (r"(?:a|an|one)(?= (?:second|minute|hour|hundred|thousand|million)\b(?! time))", "1"),
    (rf"{_AFTER_A_BOUND}(?:one|a single)(?! of)|one(?= or more| or fewer)", "1"),
    (rf"{_AFTER_A_BOUND}once|once(?= at most| per)", "1 times"),
    ("twice", "2 times"),
    ("a dozen", "12"),
    ("half", "50%"),
    ("a quarter", "25%"),
    *((word, str(number)) for word, number in lexicon.NUMBER_WORDS.items()),
)
_IRREGULAR = {
    "send": "sen(?:ds?|t|ding)",
    "get": "(?:gets?|got|getting)",
    "take": r"t(?:ook|ak\w+)",
}
_EXCLUDING = (
    r"(?P<out>(?:except|exclud(?:e|ing)|ignor(?:e|ing)|skip(?:ping)?|outside(?: of)?|other than"
    r"|but not|do not (?:run|score|check|apply)(?: this| it)?) (?:for |in |on |to )?|non[- ])"
)
_ONLY = "(?:(?:only|just) )?"
_LEADING = (
    rf"(?:but |and )?{_ONLY}(?:(?:run|apply|applies|score|evaluate|do)(?: this| it)? )?{_ONLY}"
    rf"(?:(?:in|on|for|from|of|to) )?{_ONLY}(?:(?:the|our) )?"
)
_SCOPE_NOUNS = r"(?: (?:agents?|bot|environments?|env|traffic|sessions?|runs?))*"
_OPENING = {"FLAG", "MUST", "MEASURE", "WHETHER", "COUNT"}
_RESTRICTS = re.compile(
    r"@|\d\d|[2-9]|\w, |\w_\w"
    r"|\b(?:unless|except|but|if|when|only|until|must|should|never|also|fail|flag|although)\b"
)


def parse(description: str, profile: Profile) -> Description:
    """Read a description into concepts. The profile supplies the names that it may use."""
    return _Parser(profile).parse(description)


class _Parser:
    """Names are set aside as `@0`, `@1`, … so that no later step takes them for English."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._parsed = Description()
        self._slots: list[tuple[str, str]] = []
        self._spelt: dict[str, str] = {}
        self._known = {name.lower(): ("NAMED", name) for name in known_tools(profile)}
        for concept, names in (
            ("MODEL_NAME", profile.views["model_calls"].common_values(("model",))),
            ("ERROR_TYPE", profile.values("error", "error_type")),
        ):
            self._known |= {name.lower(): (concept, name) for name in names}
        for name in {*profile.event_types, "human_wait", "human_input", "human_interrupt"}:
            if not _is_english(name):
                self._known[name.lower()] = "EVENT_TYPE", name

    def parse(self, description: str) -> Description:
        """Read one description. A parser keeps state, so it cannot be used again."""
        text = " ".join(description.translate(_TYPOGRAPHY).split())
        text = re.sub(r"(?<!\S)# (?:of )?(?=[a-z])", "number of ", text)
        self._parsed.unknown += re.findall(r"[@#]|(?<!\w)-\d+", _QUOTED.sub("", text))
        text = _QUOTED.sub(self._quoted, text)
        self._spelt = {word.lower(): word for word in re.findall(r"\w+", text)}
        text = re.sub(
            r"\b(?:cannot|can'?t|won'?t)|n't|(?<=\bdo)nt|(?<=\bshould)nt", " not", text.lower()
        )
        text = re.sub(r"'(?:s|d|re|ve|m|ll)\b|(?<=s)'", "", text)
        text = PHRASES["asides"][0][0].sub(self._aside, " ".join(text.split()))
        text = PHRASES["verdicts"][0][0].sub(self._verdict, _phrases("preambles", text))
        text = self._names(self._filters(text.strip()))
        self._parsed.text = " ".join(text.split())
        for words, digits in _NUMERALS:
            text = re.sub(rf"\b(?:{words})\b", digits, text)
        text = _phrases("before numbers", " ".join(text.split()).strip(" ,:;-"))
        text = _phrases("after numbers", self._numbers(text))
        for clause in re.split(r"[.;!?,]| - ", text):
            found = self._clause(re.findall(r"[@#]?\w+|[^\s,:()/-]", clause))
            self._parsed.clauses.append(found)
            self._parsed.concepts += found
        return self._parsed

    def _slot(self, concept: str, name: str) -> str:
        self._slots.append((concept, name))
        return f" @{len(self._slots) - 1} "

    def _aside(self, match: re.Match[str]) -> str:
        """Drop a remark on why the check is wanted, unless it might narrow what is checked."""
        set_off = match[0].startswith((",", " -")) or re.match(r"(?: \w+){1,2} (?:we|i) ", match[0])
        if not set_off or _RESTRICTS.search(match[0]):
            return match[0]
        remark = match[0].strip(" ,.;-")
        self._parsed.notes.append(f"Taken as background, and not checked: \u201c{remark}\u201d.")
        return " "

    def _verdict(self, match: re.Match[str]) -> str:
        """Drop a closing "otherwise fail" or "pass if so", and note what it says of the rest."""
        fails = re.search(rf"\b(?:{lexicon.PARTS['FAILS']})\b", match[0])
        negated = re.search(r"\b(?:otherwise|else|not)\b", match[0])
        self._parsed.main_is_bad = bool(fails) != bool(negated)
        return " "

    def _quoted(self, match: re.Match[str]) -> str:
        text = match[1] or match[2] or match[3]
        if text.lower() in self._known:
            return self._slot(*self._known[text.lower()])
        is_code = re.fullmatch(r"\w+" if match[1] else r"[a-z]+(?:_[a-z0-9]+)+", text)
        if is_code or text in self._profile.agents.seen or text in self._profile.environments.seen:
            return text
        return self._slot("QUOTE", text)

    def _filters(self, text: str) -> str:
        seen = self._profile.environments.seen
        environments = {"staging": "staging"}
        for short, long in lexicon.ENVIRONMENTS.items():
            environments |= dict.fromkeys((short, long), short if short in seen else long)
        environments |= {name.lower(): name for name in seen}
        # An agent called "agent" or "assistant" is not what those words mean in a sentence.
        agents = {a.lower(): a for a in self._profile.agents.seen if not _is_english(a.lower())}
        text = self._filter(text, "environment", environments, "environment|env")
        return self._filter(text, "agent_id", agents, "agent_id|agent")

    def _filter(self, text: str, attribute: str, spellings: dict[str, str], called: str) -> str:
        name = "|".join(re.escape(each) for each in sorted(spellings, key=len)[::-1] if each)
        if not name:
            return text

        def note(match: re.Match[str]) -> str:
            found = [spellings[each] for each in re.findall(name, match["names"])]
            wanted = found, bool(match["out"])
            if self._parsed.filters.setdefault(attribute, wanted) != wanted or not _scopes(match):
                self._parsed.unknown.append(match["names"])
            return " session "

        listed = rf"(?P<names>(?:{name})(?:(?:,| and| or) (?:the )?(?:{name}))*)(?![\w@])"
        start = rf"(?<![\w@-])(?:{_EXCLUDING}(?:the )?|{_LEADING})(?:(?:{called}) (?:is |= ?)?)?"
        return re.sub(rf"{start}{listed}{_SCOPE_NOUNS}(?:[ -]only(?=\W*$|[,:;.)]))?", note, text)

    def _names(self, text: str) -> str:
        tools = [spelling for spelling, (kind, _) in self._known.items() if kind == "NAMED"]
        for exact in True, False:
            for spelling in sorted(self._known if exact else tools, key=len, reverse=True):
                pattern = _exactly(spelling) if exact else _in_words(spelling, tools)
                if re.search(pattern := rf"(?<![\w@])(?:{pattern})(?!\w|[.-]\w)", text):
                    text = re.sub(pattern, self._slot(*self._known[spelling]), text)

        def said(match: re.Match[str]) -> str:
            return match[0] if _is_english(match[1]) else "say" + self._slot("QUOTE", match[1])

        verbs = "says?|said|saying|(?<=the )word|(?<=the )phrase|(?<=error )mentions"
        return re.sub(rf"\b(?:{verbs}) ([a-z]+)(?=\W*$| in | to | any)", said, text)

    def _numbers(self, text: str) -> str:
        parsed = self._parsed
        where = r"(?:(?<=\d)|(?<=\d[ -])|(?<=in )|(?<=many )|(?<=\()|(?<=, ))"
        for unit, pattern in lexicon.TIME_UNITS.items():
            text, found = re.subn(rf"{where}(?:{pattern})\b", " TIME ", text)
            if found and parsed.time_unit:
                parsed.unknown.append("two units of time")
            parsed.time_unit = unit if found else parsed.time_unit
        text, found = re.subn(r"%|(?<=\d) ?per ?cent\b", " RATE ", text)
        parsed.percent = bool(found)

        def note(match: re.Match[str]) -> str:
            parsed.numbers.append(float(re.sub("[, ]", "", match[1])) * _SCALES.get(match[2], 1))
            return " # "

        return " ".join(_NUMBER.sub(note, re.sub(r"([<>]=?|[≤≥+])", r" \1 ", text)).split())

    def _clause(self, words: list[str]) -> list[str]:
        found: list[str] = []
        begun = False
        for word in words:
            if begun and word.islower() and stem(word) in lexicon.OPENERS:
                self._parsed.unknown.append(word)
            found += self._word(word)
            begun = begun or word in ("agent", "be") or not set(found) <= _OPENING
        return found

    def _word(self, word: str) -> list[str]:
        if word.isupper() or word == "#":
            return [word]
        if re.fullmatch(r"@[0-9]{1,4}", word) and int(word[1:]) < len(self._slots):
            concept, name = self._slots[int(word[1:])]
        elif (meaning := lexicon.EXACT.get(word, lexicon.STEMS.get(stem(word)))) is not None:
            return meaning.split()
        elif re.fullmatch(r"[a-z]\w*_\w+", word):  # a tool that no session has used
            concept, name = "NAMED", self._spelt.get(word, word)
        else:
            self._parsed.unknown.append(word)
            return []
        self._parsed.names.setdefault(concept, []).append(name)
        return [concept]


def _scopes(match: re.Match[str]) -> bool:
    """Tell whether a mention of agents or environments says where the check applies.

    In "hand off to support" it does not, and nor in "only call it in staging".
    """
    before = match.string[: match.start()]
    if re.search(r"(?:^|[,;:.(-])\W*$", before):
        return True
    if re.search(r"\b(?:only|just)\b", before + match[0]) and not re.search(r"\d|count", before):
        return False
    if match["out"]:
        return True
    introduced = re.match(r"(?:\w+ )*?(?:in|on|for|appl\w+) ", match[0])
    named = match.end("names") < match.end() and not match[0].startswith("to ")
    return bool(introduced or named) and not before.endswith("not ")


def _phrases(section: str, text: str) -> str:
    for pattern, concepts in PHRASES[section]:
        text = " ".join(pattern.sub(concepts, text).split())
    return text


def _is_english(word: str) -> bool:
    known = word in lexicon.EXACT or stem(word) in lexicon.STEMS
    return known or any(pattern.fullmatch(word) for pattern, _ in PHRASES["after numbers"])


def _exactly(name: str) -> str:
    if _is_english(name):
        return re.escape(name) + "(?= tool)"
    return re.escape(name)


def _in_words(tool: str, tools: list[str]) -> str:
    """Return a pattern for the ways to name a tool in plain English.

    For send_email, these are "sends an email", "an email is sent", and "the email tool".
    """
    words = tool.split("_")
    if len(words) < 2 or not all(word.isalnum() for word in words):
        return _exactly(tool)
    forms = [_IRREGULAR.get(word) or rf"{stem(word)}\w{{0,4}}" for word in words]
    ways = ["[ -](?:(?:an?|the|any|its|their) )?".join(forms)]
    if len(words) == 2:
        ways.append(f"{forms[1]} (?:is|are|was|were|gets?|be|being) {forms[0]}")
    for word in words:
        if not _is_english(word) and sum(word in other.split("_") for other in tools) == 1:
            ways.append(f"{word}(?= tool| calls?)")
    return "|".join(ways)
