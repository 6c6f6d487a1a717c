import pytest

IGNORE = 'ignore = ["missing-set-epoch"]\n'


@pytest.fixture(autouse=True)
def trainer(ranklint, buggy):
    ranklint.write({"src/train.py": buggy})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ranklint.toml", IGNORE),
        ("ranklint.toml", "select = []"),
        ("ranklint.toml", 'select = ["double-reduction"]'),
        ("ranklint.toml", 'exclude = ["src/*.py"]'),
        ("pyproject.toml", f'[project]\nname = "x"\n[tool.ranklint]\n{IGNORE}[tool.ruff]\nselect = ["E"]'),
        ("pyproject.toml", f'[ tool . "ranklint" ]\n{IGNORE}'),
        ("pyproject.toml", f"tool.ranklint.{IGNORE}"),
        ("pyproject.toml", f"[tool]\nranklint = {{ {IGNORE.strip()} }}"),
    ],
)
def test_settings_are_found_from_below(ranklint, name, text):
    ranklint.write({name: text})
    assert ranklint.flagged(cwd="src") == []
    assert ranklint.flagged("--isolated") == ["src/train.py"]


def test_the_nearest_settings_win(ranklint):
    ranklint.write({"ranklint.toml": IGNORE, "src/pyproject.toml": "[tool.ruff]\n"})
    assert ranklint.flagged("src") == []
    ranklint.write({"src/pyproject.toml": "[tool.ranklint]\n"})
    assert ranklint.flagged("src") == ["src/train.py"]
    ranklint.write({"src/ranklint.toml": IGNORE})
    assert ranklint.flagged("src/train.py") == []


def test_config_names_the_file(ranklint):
    ranklint.write({"ci/lint.toml": IGNORE, "ranklint.toml": "nonsense"})
    assert ranklint.flagged("--config", "ci/lint.toml") == []
    assert ranklint("check", "--config", "absent.toml").stderr == "ranklint: absent.toml: no such file or directory\n"


@pytest.mark.parametrize("flag", ["--select", "--extend-select"])
def test_flags_win_over_settings(ranklint, flag):
    ranklint.write({"ranklint.toml": IGNORE})
    assert ranklint.flagged(flag, "missing-set-epoch") == ["src/train.py"]


def test_a_pyproject_without_our_table_is_not_parsed(ranklint):
    ranklint.write({"pyproject.toml": 'dev = ["ranklint==0.1", "ranklint"]\n[[[ not TOML'})
    assert ranklint.flagged() == ["src/train.py"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("lr_scaling = 'off'", '2: unknown setting "lr_scaling"; did you mean "lr-scaling"?'),
        ("lr-scaling = 'liner'", '2: unknown lr-scaling "liner"; did you mean "linear"?'),
        ("lr-scaling = true", '2: "lr-scaling" must be "off", "linear" or "sqrt"'),
        ("select = [\n'mising-set-epoch']", '3: unknown rule "mising-set-epoch"; did you mean "missing-set-epoch"?'),
        ("ignore = 'missing-set-epoch'", '2: "ignore" must be a list of strings'),
        ("exclude = [1]", '2: "exclude" must be a list of strings'),
        ("exclude = " + "[" * 5000 + "]" * 5000, '2: "exclude" must be a list of strings'),
        ("select.all = []", '2: "select" must be a list of strings'),
        ("exclude = []\nexclude = []", '3: "exclude" is set twice'),
        ("framework-versions = '3'", '2: "framework-versions" must be a table'),
        ("framework-versions.kears = '3'", '2: unknown framework "kears"; did you mean "keras"?'),
        ("framework-versions = { keras = '>=3' }", '2: "keras" must be a version such as "3.5"'),
        ("exclude = []\nselect = = []", "3: this is not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_setting_is_named_with_its_line(ranklint, text, complaint):
    ranklint.write({"pyproject.toml": f"[tool.ranklint]\n{text}\n"})
    done = ranklint("check")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"ranklint: pyproject.toml:{complaint}\n")


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("src/train.py", ["old/a/train.py"]),
        ("train.py", []),
        ("old", ["src/train.py"]),
        ("old/**/*.py", ["src/train.py"]),
        ("!src/**", ["src/train.py"]),
    ],
)
def test_per_file_ignores(ranklint, buggy, pattern, left):
    ignores = f'[per-file-ignores]\n"{pattern}" = ["missing-set-epoch"]\n"*" = ["double-reduction"]'
    ranklint.write({"old/a/train.py": buggy, "ranklint.toml": ignores})
    assert ranklint.flagged() == left
    ranklint("check", "--fix")
    assert [
        path for path in ("old/a/train.py", "src/train.py") if (ranklint.folder / path).read_text() != buggy
    ] == left


@pytest.mark.parametrize(("severity", "code"), [("advice", 0), ("error", 1)])
def test_severity(ranklint, severity, code):
    ranklint.write({"ranklint.toml": f'[severity]\nmissing-set-epoch = "{severity}"'})
    assert [finding["severity"] for finding in ranklint.report()["findings"]] == [severity]
    assert ranklint("check").returncode == code


def test_source_roots(ranklint, buggy):
    maker = "from torch.utils.data import DistributedSampler as make\n"
    trainer = buggy.replace("sampler = DistributedSampler", "from samplers import make\n    sampler = make")
    ranklint.write({"src/train.py": trainer, "libs/python/samplers.py": maker})
    assert ranklint.flagged() == []
    ranklint.write({"ranklint.toml": 'src = ["libs/python"]'})
    assert ranklint.flagged() == ["src/train.py"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('src = [\n"lib"]', '2: "src" names "lib": no such file or directory'),
        ('src = ["src/train.py"]', '1: "src" names "src/train.py": not a directory'),
        ('model-paths = ["src",\n"stubs"]', '2: "model-paths" names "stubs": no such file or directory'),
        ('c-flags = ["-fplugin=x.so"]', '1: "c-flags" takes only -D, -U, -I, -isystem, -iquote, -include and -std='),
        ('c-flags = ["-I"]', '1: "c-flags" lacks a value for "-I"'),
        ('force-exclude = "yes"', '1: "force-exclude" must be true or false'),
        ("\nper-file-ignore = {}", '2: unknown setting "per-file-ignore"; did you mean "per-file-ignores"?'),
        (
            '[per-file-ignores]\n"a.py" = ["set-epoch"]',
            '2: unknown rule "set-epoch"; did you mean "missing-set-epoch"?',
        ),
        ('[severity]\nmissing-set-epoch = "warn"', '2: unknown severity "warn"; did you mean "warning"?'),
        ("[severity]\nmissing-set-epoch = 2", '2: "severity" must be "error", "warning" or "advice"'),
    ],
)
def test_bad_value_names_its_line(ranklint, text, complaint):
    ranklint.write({"ranklint.toml": text})
    done = ranklint("check")
    assert done.returncode == 2
    assert done.stderr.startswith(f"ranklint: ranklint.toml:{complaint}")
