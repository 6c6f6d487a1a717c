"""The workflows and the action. The action's own steps run here, as GitHub's runner would run them."""

import html
import os
import re
from pathlib import Path

import pytest
import yaml
from repositories import HARMLESS_HELPER, SHUFFLING_HELPER, TRAINER, commit, git

REPOSITORY = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("RANKLINT_TOOLS", CACHE / "ranklint/tools")) / "bin"
ODD_NAME = "a|<img src=x>`[l](u)@b\n# c.py"


def examples(page):
    return re.findall("```yaml\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


def test_actionlint_passes_the_workflows(shell, ranklint):
    if not (TOOLS / "actionlint").exists():
        pytest.skip("actionlint is not installed; `make install-packaging-tools` does that")
    workflows = {path.name: path.read_text() for path in (REPOSITORY / ".github/workflows").iterdir()}
    # With the action at hand, actionlint checks the inputs that the example gives it.
    workflows["example.yml"] = re.sub(r"OWNER/ranklint@\S+", "./", examples("ci.md")[0])
    ranklint.write({f".github/workflows/{name}": text for name, text in workflows.items()})
    ranklint.write({"action.yml": (REPOSITORY / "action.yml").read_text()})
    assert shell(TOOLS / "actionlint", "-shellcheck", TOOLS / "shellcheck", cwd=ranklint.folder).stdout == ""


def test_action_hooks_and_snippets_fit_their_schemas(shell, ranklint):
    ranklint.write({"gitlab.yml": examples("ci.md")[-1], "hooks.yml": examples("pre-commit.md")[0]})
    for command in (
        ["check-jsonschema", "--builtin-schema", "vendor.github-actions", REPOSITORY / "action.yml"],
        ["check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", "gitlab.yml"],
        ["pre-commit", "validate-config", "hooks.yml"],
    ):
        done = shell(*command, cwd=ranklint.folder, check=False, PRE_COMMIT_HOME=ranklint.folder / "home")
        assert done.returncode == 0, done.stdout


def run_step(shell, step, inputs, cwd, **variables):
    def expanded(text):
        return re.sub(r"\$\{\{ inputs\.(\S+) }}", lambda match: inputs[match[1]], text)

    variables |= {name: expanded(value) for name, value in step["env"].items()}
    variables |= {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": REPOSITORY, "GITHUB_WORKSPACE": cwd}
    folder = cwd / expanded(step.get("working-directory", "."))
    return shell("bash", "-eo", "pipefail", "-c", step["run"], cwd=folder, check=False, **variables)


@pytest.fixture(scope="module")
def runner_temp(shell, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    done = run_step(shell, ACTION["runs"]["steps"][0], {"requirement": str(wheel)}, folder, RUNNER_TEMP=folder)
    assert done.returncode == 0, done.stdout
    return folder


@pytest.fixture
def pull_request(shell, runner_temp, ranklint, buggy, tmp_path_factory):
    """Checks out the merge of a branch that brings two findings into a project with an old one, and runs the action."""
    origin, job = ranklint.folder, tmp_path_factory.mktemp("job")
    ranklint.write({"app/old.py": buggy, "app/train.py": TRAINER, "app/data.py": HARMLESS_HELPER})
    base = commit(origin)
    git(origin, "switch", "--create", "feature")
    ranklint.write({"app/data.py": SHUFFLING_HELPER, f"app/{ODD_NAME}": buggy})
    commit(origin)
    git(origin, "switch", "--create", "merge", "main")
    git(origin, "merge", "--no-ff", "--no-edit", "feature")

    def run(*clone_flags, **inputs):
        git(job, "clone", *clone_flags, origin.as_uri(), "workspace")
        inputs = {"since": base, "args": "", "working-directory": "app", **inputs}
        files = {"GITHUB_STEP_SUMMARY": job / "summary", "GITHUB_OUTPUT": job / "output", "RUNNER_TEMP": runner_temp}
        done = run_step(shell, ACTION["runs"]["steps"][1], inputs, job / "workspace", **files)
        return done, (job / "summary").read_text(), job / "output"

    return run


def test_pull_request_is_annotated_and_summarised(pull_request):
    done, summary, output = pull_request()
    assert done.returncode == 1
    annotated = re.findall(r"^::warning file=(.*?),line=(\d+)", done.stdout, re.MULTILINE)
    assert annotated == [("app/" + ODD_NAME.replace("\n", "%0A"), "13"), ("app/train.py", "12")]
    assert output.read_text() == "findings=2\n"
    assert "2 new findings." in summary and "old.py" not in html.unescape(summary)
    odd, plain = (row.split("|") for row in summary.splitlines() if "missing-set-epoch" in row)
    assert len(odd) == len(plain) and not re.search(r"[<`\[@]", re.sub("</?code>", "", odd[3]))
    assert ODD_NAME.replace("\n", "\\n") in html.unescape(odd[3])


def test_push_reports_everything_with_the_given_flags(pull_request):
    done, summary, _ = pull_request("--depth=1", since="", args="--fail-on 'error'")
    assert done.returncode == 0
    assert "3 findings." in summary


def test_shallow_checkout_is_told_what_to_fetch(pull_request):
    done, summary, _ = pull_request("--depth=1")
    assert done.returncode == 2
    assert re.match("::error .*git fetch --unshallow.*fetch-depth: 0", done.stdout)
    assert "fetch-depth: 0" in html.unescape(summary)
