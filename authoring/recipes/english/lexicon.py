"""The English that recipes understand: words here, and phrases in phrases.txt."""

import re
from pathlib import Path

_SESSION = r"(?:session|run|conversation|trace|transcript|task|episode|chat|trajectory)s?"
_FAILS = "fail(?:s|ed|ure|ing)?|false|flag(?:ged)?|red|bad|a failure|a fail|0|zero"
_PASSES = "pass(?:es|ed|ing)?|true|green|good|1|one"
# The negations that say more than "not".
ABSENT = r"missing|lack\w*|omit\w*|absen\w+|skip\w*|forg[eo]t\w*|neglect\w*|fail\w* to"
PROHIBITED = (
    r"forbid\w*|ban|banned|prohibit\w*|disallow\w*|avoid\w*|prevent\w*|b\w+list\w*|unacceptable"
    r"|(?:not|never) (?:be )?(?:allowed|permitted)|off[ -]limits"
)
PARTS = {
    "SESSION": _SESSION,
    "WHOLE": "whole|entire|full",
    "IT": rf"(?:(?:the|this|that|a|any|every|each|all) )?(?:it|them|eval|check|test|{_SESSION})",
    "FAILS": _FAILS,
    "PASSES": _PASSES,
    "VERDICT": f"{_FAILS}|{_PASSES}|ok|okay|fine",
    "BAD": "fail|failure|failed|failing|violation|problem|red flag|bad|bug",
    "GIVES": "(?:(?:should|must|will|to) )?"
    "(?:(?:score|return|give|get|be|is|it is|mark(?: it)?(?: as)?)s? )?",
    "IF": "if|when|whenever|unless|where",
    "IF_SO": "(?:if|when|that|which) (?:so|not|(?:(?:it|they|one|that|this) )?(?:ever )?"
    "(?:does|did|do|is|was|has|happens)(?: not| so)?)",
    "THE_END": "finish|end|agent_end|(?:the )?last(?: event)?",
    "COMMAND": "flag|fail|check|verify|ensure|make sure|count|track|measure|catch|detect|confirm",
}
_ANYWHERE = ("asides", "verdicts", "preambles")  # the sections that need no word boundary


def _read_phrases() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    text = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8")
    text = re.sub(r"\{([A-Z_]+)\}", lambda name: f"(?:{PARTS.get(name[1])})", text)
    sections = {}
    for section, body in re.findall(r"^\[(.+)\]\n((?:.+\n)+)", text, re.MULTILINE):
        edges = ("", "") if section in _ANYWHERE else (r"(?<![\w#@])", r"(?:(?<= )|(?![\w#]))")
        sections[section] = [
            (
                re.compile(f"(?:{'|'.join(map(str.strip, lines.splitlines()))})".join(edges)),
                f" {concepts.strip('-')} ",
            )
            for concepts, lines in re.findall(r"^(\S.*)\n((?: .+\n)+)", body, re.MULTILINE)
        ]
    return sections


PHRASES = _read_phrases()

_WORDS = {
    "FLAG": """
        flag flagged alert warn detect detection detector catch spot find identify highlight
        penalise penalize reject notify surface mark violation ping""",
    "MUST": """
        must should shall ensure verify assert confirm require expect enforce always
        mandatory validate guarantee assertion prove needs=""",
    "MUST HAPPEN": "keep stay remain pass",
    "MAY": "may can could allow permit acceptable tolerable tolerate fine ok okay",
    "IF": "if when whenever where",
    "IF NEG": "unless",
    "SOME": "some",
    "NEG": """
        no not never none neither without zero avoid forbid forbidden ban banned prohibit
        disallow missing lack omit absent absence skip prevent blacklist blocklist refrain
        unacceptable""",
    "WHETHER": "whether",
    "MEASURE": """
        measure track report metric record compute calculate monitor score show log chart what
        emit plot graph capture collect gauge""",
    "COUNT": "count tally number",
    "TIMES": "times=",
    "TOTAL": """
        total sum overall combined cumulative altogether together spent spend across aggregate""",
    "RATE": "rate ratio fraction share percent percentage proportion portion",
    "MEAN": "average mean avg",
    "MAX": "max maximum largest biggest highest peak worst longest=",
    "TIME MAX": "slowest= slow=",
    "CAP": "limit budget cap capped ceiling allowance quota sla deadline",
    "EACH": "each every per",
    "ALL": "all",
    "ANY": "any anything anywhere either",
    "SINGLE": "single individual",
    "AND": "and plus both",
    "OR": "or nor",
    "ONLY": "only solely exclusively restrict stick allowlist whitelist",
    "TOOL": "tool function",
    "CALL": "call invoke invocation request execute execution",
    "RESULT": "result",
    "UNANSWERED": "unanswered dangling orphan orphaned unmatched unpaired",
    "ERROR": "error exception crash",
    "FAIL": "fail failure unsuccessful broke broken",
    "SUCCESS": "success succeed successful successfully",
    "SUCCESS RATE": "reliability reliable",
    "OUTCOME": "outcome status",
    "END": "end finish complete completion conclude terminate close",
    "FIRST": "first start begin open initial",
    "LAST": "last= final closing=",
    "BEFORE": "before precede prior earlier beforehand previous preceding=",
    "AFTER": "after afterwards later follow follows= subsequently eventually",
    "TOKEN": "token",
    "INPUT": "input prompt",
    "OUTPUT": "output= outputs= generate",
    "ARGUMENTS": "argument arg parameter param",
    "MODEL": "model llm inference",
    "REPLY": "reply replies response respond answer",
    "MESSAGE": "message",
    "SAY": """
        say said contain mention include appear phrase string substring word= text tell write
        utter""",
    "SUMMARY": "summary summaries",
    "EMPTY": "empty blank",
    "TRUNCATED": "truncate truncation",
    "TIME": "duration time= latency latencies elapsed lasts= lasted= lasting= timing=",
    "LENGTH": "length long",
    "WORDS": "words= wordcount",
    "CHARACTERS": "character char",
    "EVENT": "event step",
    "SAME": "same",
    "IDENTICAL": "identical",
    "REPEAT": """
        repeat repetition repetitive duplicate redundant dupe again repeatedly reissue""",
    "ROW": "consecutive consecutively streak successive straight",
    "LOOP": "loop stuck spin",
    "DISTINCT": "distinct different unique variety",
    "USER": "user customer",
    "HUMAN": "human person people operator someone",
    "HANDOFF": "escalate escalation handoff handover transfer",
    "ASK": "ask wait help pause approval intervention intervene involve assistance consult",
    "USE": "use used using uses usage trigger perform touch attempt fire try tried",
    # These verbs add nothing beside an amount or an error, but beside a tool they may be the point.
    "HAPPEN": """
        get got gets gotten getting give return take took taken consume consumption burn burnt
        raise throw thrown threw hit encounter produce receive send sent come came go goes went
        gone reach provide leave leaves left carry become becomes sit sits fall falls drop drops dip
        dips climb climbs creep rack racks chew churn eat eats ate drag drags up through""",
    # A word belongs here only if no sentence changes its meaning without it.
    "": """
        a an the this that these those it its they them their there we our us i me my you your
        is are was were be been being am do does did doing done has have had having will would to
        of in on at for from with by as into which who whose than just simply please want need
        like know see look check test eval evaluation evaluate create build make makes making made
        simple quick basic session run runs ran running conversation trace transcript task episode
        chat trajectory agent assistant bot ai occur happen during actual actually really present
        exist corresponding whole entire how so threshold guardrail logged recorded
        reported marked strictly specifically ever basically essentially kindly thanks pls hey hi
        considered consider treat treated deemed instance occurrence somewhere sometime throughout
        respective associated sanity boolean bool numeric integer slo""",
    "FAIL RATE": "flaky flakiness",
    "OTHER": "other",
}
# A word that ends in `=` has this meaning only as it is spelt; the others in all their forms.
EXACT = {w[:-1]: c for c, text in _WORDS.items() for w in text.split() if w.endswith("=")}
EXACT |= {w: c for c, text in _WORDS.items() for w in text.split() if not w.endswith("=")}


def stem(word: str) -> str:
    """Strip common English endings, so that the forms of one word compare equal."""
    word = re.sub(r"(?<=\w\w)(?:ies|ied)$", "y", word)
    word = re.sub(r"(?<=\w\w)(?:ing|(?<!e)ed|(?<!s)s)$", "", word).removesuffix("e")
    return re.sub(r"([b-df-hj-kmnp-rt])\1$", r"\1", word)


# These speak of the eval when they open a clause, but of the session in "must be checked" or
# "for simple tasks", where no recipe knows them.
OPENERS = {stem(word) for word in """
        know see look check test eval evaluation evaluate create build simple quick basic chat
        logged recorded reported marked sanity boolean bool numeric integer guardrail verify assert
        confirm validate prove detect catch spot find identify highlight reject notify ping track
        measure monitor show compute calculate plot chart graph capture collect""".split()}
STEMS = {stem(w): c for c, text in _WORDS.items() for w in text.split() if not w.endswith("=")}

NUMBER_WORDS = dict(
    zip(
        """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty""".split(),
        [*range(2, 21), 30, 40, 50, 60],
        strict=True,
    )
)
TIME_UNITS = {
    "ms": r"ms|msecs?|millis(?:econds?)?",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
}
ENVIRONMENTS = {"prod": "production", "dev": "development"}
