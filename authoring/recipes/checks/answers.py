"""Recipes that hold an answer against a form, or against the answer that was expected."""

from authoring.profiles.profile import literal
from authoring.recipes.measures import Fact, Measure, Share
from authoring.recipes.offences import FINAL_MESSAGE, Offence
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Rate
from authoring.recipes.schemas import Schema, add_validator
from authoring.recipes.source import skip_if
from authoring.recipes.texts import ReadsText, Where

_FENCE = (
    r"""FENCE = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:json[^\n]*+|\r)?\n(.*)", re.DOTALL | re.I)"""
)
_UNFENCE = """
    # A fence is closed by at least as many of the same character.
    fenced = FENCE.fullmatch(text.strip())
    if fenced and fenced[2].endswith(fenced[1]):
        text = fenced[2].rstrip(fenced[1])"""
_FAULTS_IN = '''
def refuse(name):
    """Refuse NaN and Infinity, which Python reads although JSON does not have them."""
    raise ValueError(f"{{name}} is not JSON")


def faults_in(text):
    """Say what is wrong with a text, if anything."""{unfence}
    try:
        {keep}json.loads(text, parse_constant=refuse)
    except ValueError as error:
        return [f"not JSON: {{error}}"]
    return {rest}
'''
_EDIT_DISTANCE = '''
def edit_distance(one, other):
    """Count the characters to insert, delete or replace to make one text of the other."""
    above = list(range(len(other) + 1))
    for i, mine in enumerate(one, 1):
        row = [i]
        for j, theirs in enumerate(other, 1):
            row.append(min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (mine != theirs)))
        above = row
    return above[-1]
'''
_TIDY = '''
def tidy(text):
    """Make case and the amount of white space irrelevant."""
    return " ".join(text.casefold().split())
'''


class ValidJson(ReadsText):
    """Checks that the final reply, or other text, is JSON, and perhaps that it fits a schema."""

    label = "replies"
    example = "The final reply is valid JSON"

    where: Where = parameter("Which texts must be JSON.", "final_reply")
    json_schema: Schema | None = parameter("A JSON Schema that it must fit.", None, alias="schema")
    allow_fence: bool = parameter("Accept a Markdown code fence around it.", False)

    def measure(self) -> Measure:
        subject = f"{'the' if self.is_one_text else 'every'} {self.text_noun}"
        faults_in = _FAULTS_IN.format(
            unfence=_UNFENCE if self.allow_fence else "",
            keep="value = " if self.json_schema else "",
            rest='faults(value, SCHEMA, "$")' if self.json_schema else "[]",
        )
        measure = Fact(
            "valid_json",
            f"{subject} is valid JSON{' that fits the schema' if self.json_schema else ''}",
            "not found",
            steps=["found = [(at, fault) for at, text in texts for fault in faults_in(text)]"],
            imports=["import json"],
            definitions=[faults_in],
            reasoning='"; ".join(fault for at, fault in found[:10])',
            unsettled="not found",
            offences=[Offence("not JSON", "at, fault in found", "at", note="fault")],
        )
        if self.json_schema:
            # A fault against the schema begins with its path.
            each = 'at, fault in found if {}fault.startswith("$")'
            measure.offences = [
                Offence("not JSON", each.format("not "), "at", note="fault"),
                Offence("JSON breaks the schema", each.format(""), "at", note="fault"),
            ]
        if self.where in ("replies", "final_reply"):
            measure.value = "bool(texts) and not found"
            measure.reasoning += ' if texts else "the agent gave no reply"'
            measure.offences.append(Offence("no reply", when="not texts"))
        if self.json_schema:
            add_validator(measure, self.json_schema)
        if self.allow_fence:
            measure.imports.append("import re")
            measure.definitions.insert(0, _FENCE)
        return self.over_texts(measure, needs_a_text=True)


class ExpectedAnswer(Rate):
    """Scores how close the final reply is to an expected answer, by edit distance."""

    label = "replies"
    example = "How close the final reply is to the expected answer"

    attribute: Text = parameter(
        "The attribute that holds the expected answer.", "expected_answer", suggest="attributes"
    )
    verbatim: bool = parameter("Differences in case and white space count too.", False)

    def measure(self) -> Measure:
        texts = ['session.final_reply or ""', "str(answer)"]
        reply, expected = texts if self.verbatim else [f"tidy({each})" for each in texts]
        unusable = "isinstance(answer, bool) or not isinstance(answer, (str, int, float))"
        return Share(
            "answer_similarity",
            "of the final reply agrees with the expected answer",
            "0 if session.final_reply is None else 1 - edits / max(1, len(reply), len(expected))",
            ["final_reply", f"attributes.{self.attribute}"],
            steps=[
                f"answer = session.attributes.get({literal(self.attribute)})",
                skip_if(unusable, "no_expected_answer"),
                f"reply, expected = {reply}, {expected}",
                "edits = edit_distance(reply, expected)",
            ],
            notes=[
                "The score is 1 less the edit distance over the longer text's length. It compares"
                " spelling, not meaning. An agent that gave no reply scores 0.",
                f"Sessions whose `{self.attribute}` is neither text nor a number are skipped.",
            ],
            definitions=[_EDIT_DISTANCE] if self.verbatim else [_TIDY, _EDIT_DISTANCE],
            reasoning='f"edit distance: {edits}"',
            shortfalls=[Offence("unexpected answer", at=FINAL_MESSAGE, note="measured")],
        )
