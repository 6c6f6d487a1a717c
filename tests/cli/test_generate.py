"""The manual page, the completions and the schema, each read by the program that it is for."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import tomllib
from pathlib import Path

import jsonschema
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
COMPLETED = {
    "ch": "check",
    "check --write": "--write-baseline",
    "check --output-format sa": "sarif",
    "check --ignore missing-set": "missing-set-epoch",
    "rule double-red": "double-reduction",
    "generate sch": "schema",
}


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed; `make test` installs it")


def output(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def rule_names(ranklint):
    return [line.split()[0] for line in ranklint("rule").stdout.splitlines()]


def test_man_page_has_every_command_flag_and_rule(ranklint):
    page = output(
        program("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", stdin=ranklint("generate", "man").stdout
    )
    commands = re.findall(r"^  ([a-z]+) ", ranklint("--help").stdout, re.MULTILINE)
    flags = [flag for command in commands for flag in re.findall(r"--[a-z-]+", ranklint(command, "--help").stdout)]
    wanted = [*(f"ranklint {command}" for command in commands), *flags, *rule_names(ranklint)]
    assert [text for text in wanted if text not in page] == []


@pytest.mark.parametrize(("typed", "word"), COMPLETED.items())
def test_bash(ranklint, typed, word):
    ask = f'COMP_WORDS=(ranklint {typed}); COMP_CWORD={len(typed.split())}; _ranklint; echo "${{COMPREPLY[@]}}"'
    assert output("bash", stdin=ranklint("generate", "bash").stdout + ask).split() == [word]


@pytest.mark.parametrize(("typed", "word"), COMPLETED.items())
def test_fish(ranklint, typed, word):
    script = ranklint("generate", "fish").stdout + f"complete -C 'ranklint {typed}'"
    assert output(program("fish"), "--no-config", stdin=script).split()[0] == word


def test_zsh(ranklint):
    setup = (
        f"fpath+=({ranklint.folder}); autoload compinit; compinit -u -D; ranklint() {{ echo got:$@[-1] }}; PS1=ready"
    )
    ranklint.write({"_ranklint": ranklint("generate", "zsh").stdout, ".zshrc": setup})
    ours, theirs = pty.openpty()
    variables = {**os.environ, "ZDOTDIR": str(ranklint.folder), "TERM": "xterm"}

    def read_until(pattern):
        shown = b""
        while not (match := re.search(pattern, shown, re.DOTALL)):
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)
        return match

    with subprocess.Popen(
        [program("zsh"), "-d", "-i"], stdin=theirs, stdout=theirs, stderr=theirs, env=variables, start_new_session=True
    ) as shell:
        try:
            read_until(b"ready")
            for typed, word in COMPLETED.items():
                os.write(ours, f"ranklint {typed}\t\n".encode())
                assert read_until(rb"got:([a-z-]+)\S*\r.*ready")[1].decode() == word
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


def test_schema_has_the_keys_that_are_read_and_documented(ranklint):
    schema = json.loads(ranklint("generate", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    families = set(re.findall(r"\[(\w+)\]$", ranklint("rule").stdout, re.MULTILINE))
    assert sorted(schema["definitions"]["rule"].pop("enum")) == sorted([*rule_names(ranklint), *families])
    assert schema == json.loads((REPOSITORY / "ranklint.schema.json").read_text())
    keys = re.search(r"KEYS\[KEY_COUNT\] = {(.*?)}", (REPOSITORY / "analyzer/source/settings.c").read_text(), re.DOTALL)
    assert list(schema["properties"]) == re.findall('"(.*?)"', keys[1])


EXAMPLE = re.search("```toml\n(.*?)```", (REPOSITORY / "docs/settings.md").read_text(), re.DOTALL)[1]


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        (EXAMPLE, True),
        ('[tool.ranklint]\nselect = ["ALL"]\nforce-exclude = true\nfail-on = "error"\nmodel-paths = ["libs"]', True),
        ('[tool.ranklint]\nselect = ["no-such-rule"]', False),
        ('[tool.ranklint]\nlr_scaling = "off"', False),
        ('[tool.ranklint]\nseverity.ALL = "error"', False),
        ('[tool.ranklint]\nper-file-ignores."a.py" = "ALL"', False),
        ('[tool.ranklint]\nframework-versions.keras = "new"', False),
    ],
)
def test_schema_and_ranklint_agree(ranklint, text, is_valid):
    ranklint.write({"pyproject.toml": text, "libs/a.py": ""})
    validator = jsonschema.Draft7Validator(json.loads(ranklint("generate", "schema").stdout))
    assert validator.is_valid(tomllib.loads(text)["tool"]["ranklint"]) == is_valid
    assert ranklint("check").returncode == (0 if is_valid else 2)
