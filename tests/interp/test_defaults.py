"""The defaults of a program's settings, as `ranklint trace` shows them for the size of a batch."""

import re

import pytest

PROGRAM = """\
import argparse, dataclasses, json, os, pathlib, tomllib, hydra, toml, torch, yaml
from omegaconf import OmegaConf
def train(size):
    for batch in torch.utils.data.DataLoader(torch.load("data.pt"), size):
        torch.nn.Linear(4, 1)(batch).mean().backward()
"""
HYDRA = "@hydra.main(config_path='conf', config_name='main')\ndef main(cfg):\n    train(cfg.{})\nmain()"
YAML = "train(yaml.safe_load(open('a.yaml'))['size'])"
PARSER = "parser = argparse.ArgumentParser()\n"
OPTIONS = "@dataclasses.dataclass\nclass Options:\n    size: int = 8\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


def default(ranklint, code, files):
    ranklint.write({"train.py": PROGRAM + code + "\n", **files})
    trace = ranklint("trace", "train.py").stdout
    assert "backward" in trace
    found = re.search(r"= (\S+) \(default, (.*)\)", trace)
    return found and f"{found[1]} {found[2]}"


@pytest.mark.parametrize(
    ("code", "files", "expected"),
    [
        (
            PARSER + "parser.add_argument('-b', '--the-size', default=8)\ntrain(parser.parse_args().the_size)",
            {},
            "8 train.py:7",
        ),
        (
            PARSER + "parser.add_argument_group().add_argument('-b', dest='n', default=8)\n"
            "train(parser.parse_known_args()[0].n)",
            {},
            "8 train.py:7",
        ),
        (
            PARSER + "parser.add_argument('--n', default=8)\nparser.set_defaults(n=4)\ntrain(parser.parse_args().n)",
            {},
            "4 train.py:8",
        ),
        (
            PARSER
            + "parser.add_argument('--n', default=8)\ntrain(argparse.ArgumentParser(parents=[parser]).parse_args().n)",
            {},
            "8 train.py:7",
        ),
        (
            PARSER + "parser.add_argument('--n', default=8)\nparser.set_defaults(**yaml.safe_load(open('a.yaml')))\n"
            "train(parser.parse_args().n)",
            {"a.yaml": "n: 2"},
            "2 a.yaml:1",
        ),
        (
            PARSER + "parser.add_argument('--c', default='a')\nwith open(f'{parser.parse_args().c}.yaml') as f:\n"
            "    train(yaml.load(f, None)['n'])",
            {"a.yaml": "n: 2"},
            "2 a.yaml:1",
        ),
        (PARSER + "parser.add_argument('--n', required=True)\ntrain(parser.parse_args().n)", {}, None),
        (OPTIONS + "train(Options(**json.load(open('a.json'))).size)", {"a.json": "{}"}, "8 train.py:8"),
        (
            OPTIONS + "train(Options(**json.load(open('a.json'))).size)",
            {"a.json": '{"x": [1, {}],\n"size": 2}'},
            "2 a.json:2",
        ),
        (
            OPTIONS.replace("8", "dataclasses.field(default=8, metadata={})") + "train(Options().size)",
            {},
            "8 train.py:8",
        ),
        (
            OPTIONS + "train(OmegaConf.merge(OmegaConf.structured(Options), OmegaConf.from_cli()).size)",
            {},
            "8 train.py:8",
        ),
        ("size = 8\nexec(open('overrides.py').read())\ntrain(size)", {}, "8 train.py:6"),
        (YAML, {"a.yaml": "# größe\r\nbase: &b {size: 1_024}\r\n<<: *b\r\n"}, "1024 a.yaml:2"),
        (YAML, {"a.yaml": "size: !twice 4"}, None),
        (YAML, {"a.yaml": ""}, None),
        (YAML, {}, None),
        (YAML, {"a.yaml/inner": ""}, None),
        (
            YAML.replace("'a.yaml'", "os.path.join(os.path.dirname(__file__), 'c', 'a.yaml')"),
            {"c/a.yaml": "size: 2"},
            "2 c/a.yaml:1",
        ),
        (
            "train(json.loads((pathlib.Path(__file__).resolve().parent / 'a.json').read_text())['n'][1])",
            {"a.json": '{"n": [1, 2]}'},
            "2 a.json:1",
        ),
        ("train(tomllib.load(open('a.toml', 'rb'))['data']['size'])", {"a.toml": "[data]\nsize = 2"}, "2 a.toml:2"),
        ("train(toml.load('a.toml').get('data')['size'])", {"a.toml": "data.size = 2"}, "2 a.toml:1"),
        ("train(OmegaConf.load('a.yaml').a.n)", {"a.yaml": "k: 2\na:\n  m: ${k}\n  n: ${.m}"}, "2 a.yaml:1"),
        ("train(OmegaConf.merge(OmegaConf.load('a.yaml'), {'k': 3}).n)", {"a.yaml": "k: 2\nn: ${k}"}, "3 train.py:6"),
        ("train(OmegaConf.load('a.yaml').n)", {"a.yaml": "k: ${n}\nn: ${k}"}, None),
        ("train(OmegaConf.load('a.yaml').n)", {"a.yaml": "n: ${oc.env:N}"}, None),
        (
            OPTIONS + "hydra.core.config_store.ConfigStore.instance().store('main', Options)\n" + HYDRA.format("size"),
            {},
            "8 train.py:8",
        ),
        (
            "with hydra.initialize('conf'):\n    train(hydra.compose('main').n)",
            {"conf/main.yaml": "n: 2"},
            "2 conf/main.yaml:1",
        ),
    ],
)
def test_sources(ranklint, code, files, expected):
    assert default(ranklint, code, files) == expected


GROUPS = {
    "data/small": "size: 1",
    "data/large": "size: 2",
    "data/derived": "defaults: [small]\nother: 0",
    "data/nested": "defaults:\n- part: one",
    "data/part/one": "size: 3",
    "data/top": "# @package _global_\nsize: 4",
    "trial/big": "# @package _global_\ndefaults:\n- override /data: large",
    "data/circle": "defaults: [circle, circle]\nsize: 5",
}


@pytest.mark.parametrize(
    ("main", "key", "expected"),
    [
        ("defaults: [{data: small}]", "data.size", "1"),
        ("defaults: [{data: small}]\ndata: {size: 9}", "data.size", "9"),
        ("defaults: [_self_, {data: small}]\ndata: {size: 9}", "data.size", "1"),
        ("defaults: [{data: derived}]", "data.size", "1"),
        ("defaults: [{data: nested}]", "data.part.size", "3"),
        ("defaults: [{data: top}]", "size", "4"),
        ("defaults: [{data@train.set: small}]", "train.set.size", "1"),
        ("defaults: [data/large]", "data.size", "2"),
        ("defaults: [{data: [small, large]}]", "data.size", "2"),
        ("defaults: [{data: small}, {trial: big}]", "data.size", "2"),
        ("defaults: [{data: small}, {trial: null}, {optional local: mine}]", "data.size", "1"),
        ("defaults: [{data: large}]\nsize: ${data.size}", "size", "2"),
        ("defaults: [{data: circle}]", "data.size", "5"),
    ],
)
def test_composition(ranklint, main, key, expected):
    files = {f"conf/{name}.yaml": text for name, text in {**GROUPS, "main": main}.items()}
    assert default(ranklint, HYDRA.format(key), files).split()[0] == expected


def test_no_file_outside_the_project_is_read(ranklint):
    code = PROGRAM + YAML.replace("a.yaml", "../a.yaml")
    ranklint.write({"a.yaml": "size: 2", "inner/.git/HEAD": "", "inner/train.py": code})
    trace = ranklint("trace", "train.py", cwd="inner").stdout
    assert "backward" in trace and "default" not in trace


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", "a: 1\nb: [1\nc: 2", "invalid YAML"),
        ("a.yaml", BOMB, "its aliases stand for too many values on line"),
        ("a.yaml", "a: &a [*a]", "an alias of no finished value on line 1"),
        ("a.yaml", "[" * 100_000, "nested too deeply"),
        ("a.yaml", "- 1\n" * 150_000, "too many values"),
        ("a.yaml", "#" * 2_000_000, "larger than"),
        ("a.yaml", b"a: \xff", "UTF-8"),
        ("a.json", '{"a":\nnope}', "invalid JSON on line 2"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.toml", "a = 1\nb = = 2", "invalid TOML on line 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_costs_only_itself(ranklint, buggy, name, content, cause):
    reader = {"a.yaml": "yaml", "a.json": "json", "a.toml": "tomllib"}[name]
    ranklint.write({"train.py": f"{buggy}\nimport {reader}\n{reader}.load(open('{name}'))\n", name: content})
    report = ranklint.report()
    assert [finding["rule"] for finding in report["findings"]] == ["missing-set-epoch"]
    (skipped,) = report["skipped"]
    assert skipped["path"] == name and cause in skipped["reason"]
