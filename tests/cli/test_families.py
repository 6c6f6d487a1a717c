"""Rules are listed and selected by family."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
DEMO = REPOSITORY / "examples/demo"


def families_by_rule(ranklint):
    return dict(re.findall(r"^(\S+) .* \[(\w+)\]$", ranklint("rule").stdout, re.MULTILINE))


def test_a_family_selects_its_rules_alone(ranklint):
    families = families_by_rule(ranklint)
    found = [finding["rule"] for finding in ranklint.report(str(DEMO))["findings"]]
    assert len({families[rule] for rule in found}) > 1
    for family in set(families.values()):
        selected = [finding["rule"] for finding in ranklint.report(str(DEMO), "--select", family)["findings"]]
        assert selected == [rule for rule in found if families[rule] == family]


def test_the_readme_lists_each_rule_under_its_family(ranklint):
    listed, family = {}, None
    for named, rule in re.findall(r"(?m)^\| (?:`(\w+)` )?\| \[`(.*?)`\]", (REPOSITORY / "README.md").read_text()):
        family = listed[rule] = named or family
    assert listed == families_by_rule(ranklint)
