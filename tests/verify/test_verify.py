import json
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest


@pytest.fixture
def verify(ranklint, runtime):
    # Ranks that share a GPU take turns on it, so a step can be slow there.
    timeout = "3" if runtime.backend == "cpu" else "20"

    def run(*words, **options):
        return ranklint("verify", "--backend", runtime.backend, "--timeout", timeout, *words, **options)

    return run


@pytest.fixture
def tampered(runtime, tmp_path):
    """Makes a copy of the runtime that first runs some shell code, and returns the environment that selects it."""

    def make(code):
        folder = tmp_path / "tampered runtime"
        folder.mkdir()
        shutil.copy(runtime.folder / ("ranklint-launch" if runtime.backend == "cuda" else "ranklint-mpirun"), folder)
        trainer = folder / runtime.trainer.name
        real = shlex.quote(str(runtime.trainer))
        trainer.write_text(f'#!/bin/sh\nreal={real}\n[ "$1" = --probe ] && exit\n{code}\nexec "$real" "$@"\n')
        trainer.chmod(0o755)
        return {"RANKLINT_RUNTIME": str(folder)}

    return make


def adding(flags, where):
    """Shell code that adds flags to the runs whose own flags end with `where`."""
    return f'case "$*" in *"{where}") set -- "$@" {flags};; esac'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_every_rule_is_verified(verify, ranklint, runtime):
    ranks = 3  # test_simulated_gpu.py has two replicas
    done = verify("--ranks", str(ranks), "--output-format", "json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    assert (result["version"], result["backend"], result["ranks"], result["passed"]) == (
        1,
        runtime.backend,
        ranks,
        True,
    )
    rules = {rule["rule"]: rule for rule in result["rules"]}
    listed = [*rules, *(proof["rule"] for proof in result["proved_elsewhere"])]
    assert sorted(listed) == sorted(line.split()[0] for line in ranklint("rule").stdout.splitlines())

    factors = {
        "missing-global-average": ranks,
        "batch-size-as-sample-weight": 8 * ranks,
        "double-reduction": 1 / ranks,
        "unscaled-learning-rate": 1 / ranks,
        "double-scaled-learning-rate": ranks,
        "unscaled-accumulation": 5,
        "unsharded-data": 1 / ranks,
        "double-sharded-data": 1 - 1 / ranks,
        "local-rank-as-global": 1 / ranks,  # the second machine has one rank
        "clip-before-unscale": 2**-16,
        "scaler-protocol": 2**16,
        "missing-zero-grad": 1,
        "schedule-length-mismatch": 14,  # of 40 steps
        "same-seed-every-rank": 1 / ranks,
        "shard-local-grad-norm": ranks**0.5,
    }
    assert {name: rules[name]["bug"]["measured"] for name in factors} == pytest.approx(factors, rel=1e-4)
    assert all(Path(__file__).parents[2].joinpath(proof["test"]).exists() for proof in result["proved_elsewhere"])
    hangs = {"rank-divergent-collective", "uneven-rank-batches"}
    assert {name for name, rule in rules.items() if rule["bug"]["hung"]} == hangs
    for name, rule in rules.items():
        assert name in done.stderr
        assert rule["fix"]["losses"] == pytest.approx(rule["oracle"]["losses"], abs=1e-4)
        assert rule["fix"]["validation_losses"] == pytest.approx(rule["oracle"]["validation_losses"], abs=1e-4)


def test_a_mesh_shows_a_wrong_scale_and_a_hang(verify):
    done = verify("--mesh", "2x2", "missing-global-average", "rank-divergent-collective", "--output-format=json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    assert (result["ranks"], result["mesh"]) == (4, {"data": 2, "tensor": 2})
    scale, hang = result["rules"]
    assert scale["bug"]["measured"] == pytest.approx(2)  # the data axis's size, and not the job's
    assert (hang["bug"]["hung"], hang["fix"]["hung"]) == (True, False)
    assert hang["fix"]["command"].endswith("--tensor-parallel 2 --barrier first-replica")


def test_text_puts_the_claim_beside_the_measurement(verify, runtime):
    done = verify("double-reduction", "--ranks=4", "--quiet")
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert lines[0] == "double-reduction: verified"
    assert lines[2].split() == ["claimed", "bug", "fix", "oracle"]
    assert lines[3].split()[-4:] == ["0.25", "0.25", "1", "1"]
    assert lines[-1].startswith(f"1 of 1 rule verified on 4 ranks with the {runtime.backend} back end")


def test_a_rule_that_is_proved_elsewhere_says_where_and_needs_no_runtime(ranklint, tmp_path):
    nothing = {"RANKLINT_RUNTIME": str(tmp_path)}
    done = ranklint("verify", "loss-broadcast", "--report", "report.html", env=nothing)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("loss-broadcast: not run here; proved in PyTorch")
    assert "verified" not in done.stdout
    for text in (done.stdout, Page(tmp_path / "report.html").text):
        assert "tests/frameworks/test_proofs.py" in text

    result = json.loads(ranklint("verify", "unused-ignore", "--output-format=json", env=nothing).stdout)
    assert (result["backend"], result["rules"]) == (None, [])
    assert [proof["test"] for proof in result["proved_elsewhere"]] == ["tests/report/test_ignore_comments.py"]


def test_a_reported_command_repeats_its_run(verify, runtime):
    bug = json.loads(verify("missing-set-epoch", "--output-format=json").stdout)["rules"][0]["bug"]
    output = subprocess.check_output(bug["command"].split(), cwd=runtime.folder, stdin=subprocess.DEVNULL, text=True)
    assert [json.loads(line)["loss"] for line in output.splitlines() if '"step"' in line] == bug["losses"]


@pytest.mark.parametrize(
    ("rule", "sabotage", "failure"),
    [
        ("missing-global-average", adding("--loss-divisor 8", "--loss-divisor 16"), "the fix measures 2, and the"),
        ("missing-gradient-sync", adding("--rate 0.801", "--reduce average"), "away from the oracle's model"),
        ("unawaited-collective", adding("--wait after-step", "before-step"), "the fix measures"),
        ("missing-gradient-sync", adding("--barrier rank-0", "--reduce average"), "the fix hung"),
        ("missing-gradient-sync", adding("--reduce average", "--reduce none"), "the bug did no harm"),
        ("rank-divergent-collective", adding("--barrier none", "rank-0"), "it did not hang"),
        ("missing-global-average", adding("--sample-weight 1.5", "--reduce sum"), "the bug measures 3, which is not"),
        ("rank-dependent-shuffle", adding("--shard twice", "--shuffle-by-rank"), "the bug measures 0.5, which is not"),
    ],
    ids=[
        "no-fix",
        "inexact-fix",
        "late-wait",
        "hanging-fix",
        "harmless-bug",
        "no-hang",
        "wrong-factor",
        "beyond-chance",
    ],
)
def test_sabotage_fails_that_rule_alone(verify, tampered, tmp_path, rule, sabotage, failure):
    done = verify(rule, "missing-set-epoch", "--report", "report.html", env=tampered(sabotage))
    assert done.returncode == 1, done.stdout + done.stderr
    [line] = [line for line in done.stdout.splitlines() if "FAILED" in line]
    assert line.startswith(rule) and failure in line
    assert "1 of 2 rules verified" in done.stdout
    assert failure in Page(tmp_path / "report.html").text


def test_report_is_self_contained_and_the_hang_leaves_no_rank_behind(verify, tampered, tmp_path):
    ids = tmp_path / "process ids"
    done = verify("rank-divergent-collective", "--report", "report.html", env=tampered(f"echo $$ >> '{ids}'"))
    assert done.returncode == 0, done.stdout + done.stderr
    page = Page(tmp_path / "report.html")
    curves = {
        attributes["class"]: len(attributes["points"].split()) for tag, attributes in page.elements if tag == "polyline"
    }
    assert curves == {"oracle": 40, "bug": 10, "fix": 40}
    assert "the bug hung" in page.text and "url(" not in page.text
    for tag, attributes in page.elements:
        assert tag != "script" and "src" not in attributes and attributes.get("href", "#").startswith("#")

    commands = [Path(f"/proc/{number}/cmdline") for number in ids.read_text().split()]
    assert len(commands) == 5
    assert not [path for path in commands if path.exists() and path.read_bytes()]


def test_a_device_name_stays_text(verify, tampered, tmp_path):
    rename = r""""$real" "$@" | sed -u 's/"device":"[^"]*"/"device":"<img>\&amp; 100% \\u001b[2J"/'; exit"""
    done = verify("missing-set-epoch", "--report", "report.html", env=tampered(rename))
    assert "(<img>&amp; 100% \\x1b[2J)" in done.stdout
    assert "(<img>&amp; 100% " in Page(tmp_path / "report.html").text


@pytest.mark.parametrize(
    ("code", "causes"),
    [
        ("echo 'out of luck' >&2; exit 7", ["exit code 7", "out of luck"]),
        ("exit 0", ["ended without its results"]),
        ("echo '{oops'; exit", ["malformed JSON"]),
        ("""echo '{"event":"start","version":99}'; exit""", ["of another version"]),
    ],
)
def test_a_broken_runtime_is_trouble_and_no_verdict(verify, tampered, code, causes):
    done = verify("missing-set-epoch", env=tampered(code))
    assert (done.returncode, done.stdout) == (2, "")
    assert all(cause in done.stderr for cause in causes), done.stderr


@pytest.mark.parametrize(("path", "cause"), [("none/report.html", "no such file"), ("/dev/full", "no space left")])
def test_unwritable_report(verify, path, cause):
    done = verify("missing-set-epoch", "--report", path)
    assert done.returncode == 2
    assert f"cannot write the report {path}: {cause}" in done.stderr


def test_the_linter_links_neither_mpi_nor_cuda(ranklint):
    libraries = subprocess.check_output(["ldd", ranklint.binary], text=True)
    assert "libc.so" in libraries
    assert not [name for name in ("libmpi", "libcuda", "libnccl") if name in libraries]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing-set-epoc", 'did you mean "missing-set-epoch"'),
        ("--ranks 1", '--ranks takes a whole number from 2 to 256, not "1"'),
        ("--ranks 2x", "--ranks takes a whole number"),
        ("--mesh 4", "--mesh takes the sizes of two axes"),
        ("--mesh 1x2", 'the data axis of --mesh takes a whole number from 2 to 128, not "1"'),
        ("--mesh 2x", "the tensor axis of --mesh takes a whole number from 1 to 16"),
        ("--mesh 2x2 --ranks 4", "leave out --ranks"),
        ("--timeout 0", "--timeout takes a whole number"),
        ("--backend gpu", "--backend value"),
        ("--report", "--report needs a value"),
    ],
)
def test_bad_arguments(ranklint, words, cause):
    done = ranklint("verify", *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
