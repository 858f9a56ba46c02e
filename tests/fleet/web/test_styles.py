"""The pages load no Tailwind, so a class that is named like one of its own needs a rule of ours."""

import re

from fleet.web.sign_in_routes import STYLE
from tests.support.common import ROOT

SIZED = r"(?:[mp][trblxy]?|(?:min-|max-)?[wh]|gap|basis)-(?:\d+|full|auto)"
NAMED = r"font-(?:medium|semibold|bold|mono)|whitespace-[a-z-]+|text-(?:xs|sm|lg|xl)|sr-only"
UTILITY = re.compile(rf'(?<=[" ])!?(?:{SIZED}|{NAMED})(?=[" ])')


def test_every_utility_class_of_the_pages_has_a_rule():
    sources = [path for path in (ROOT / "fleet/web").rglob("*") if path.suffix in (".py", ".js")]
    used = {name for path in sources for name in UTILITY.findall(path.read_text())}
    rules = STYLE.replace("\\", "")
    assert used and {name for name in used if f".{name} {{" not in rules} == set()
