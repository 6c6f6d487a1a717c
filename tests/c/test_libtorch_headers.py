"""Our small headers of LibTorch keep a program in sight, and agree with the real ones."""

import json
import os
import re
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FRAMEWORKS = Path(os.environ.get("RANKLINT_FRAMEWORKS", CACHE / "ranklint/frameworks"))
HERE = Path(__file__).resolve().parent
FORMS = (HERE / "libtorch_forms.cpp").read_text()
OURS = (HERE.parents[1] / "frameworks/_c/include/torch/torch.h").read_text()
HELPER = """\
#include <torch/torch.h>
{include}
void step(torch::nn::Linear &net, torch::optim::SGD &optimizer, torch::Tensor x, {kind} extra) {{
  net(x).mean().backward();
  optimizer.step();
}}
{kind} make();
int main() {{
  torch::nn::Linear net(4, 1);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  auto loader = torch::data::make_data_loader(torch::data::datasets::MNIST("data"), 8);
  for (auto &batch : *loader) step(net, optimizer, batch.data, make());
}}
"""


def outcome(ranklint, text):
    ranklint.write({"train.cpp": text})
    report = ranklint.report(".")
    return (
        report["skipped"],
        [program["whole"] for program in report["programs"]],
        [finding["rule"] for finding in report["findings"]],
    )


@pytest.mark.parametrize(
    ("include", "kind"),
    [
        ("", "torch::optim::LBFGS *"),
        ("", "std::shared_ptr<torch::optim::Optimizer>"),
        ("", "torch::jit::script::Module &"),
        ("", "c10::ArrayRef<int64_t>"),
        ("", "at::TensorAccessor<float, 2>"),
        ("", "torch::nn::Conv2dOptions::padding_t"),
        ("", "torch::OrderedDict<std::string, torch::Tensor>::Item"),
        ("#include <opencv2/opencv.hpp>\nvoid show(cv::Mat &);\nvoid show(torch::Tensor &);", "const cv::Mat &"),
        ("#include <boost/program_options.hpp>\nnamespace po = boost::program_options;", "po::variables_map &"),
    ],
)
def test_a_helper_takes_a_type_that_ours_lack(ranklint, include, kind):
    assert outcome(ranklint, HELPER.format(include=include, kind=kind)) == ([], [True], ["missing-zero-grad"])


def test_the_program_of_many_forms_is_seen_whole(ranklint):
    assert outcome(ranklint, FORMS) == ([], [True], ["missing-zero-grad"])


def test_that_program_uses_every_name_of_ours():
    code = re.sub(r"//.*|#(?:include|pragma|ifndef|endif).*", "", OURS)
    names = {name for name in re.findall(r"\b[A-Za-z]\w{2,}", code) if name not in re.findall(r"\w+", FORMS)}
    # Words of C++ itself, parameters, and namespaces that are only opened.
    assert names <= {"Self", "assert", "c10d", "datasets", "define", "enum", "explicit", "extern", "name"} | {
        "public",
        "shared_ptr",
        "string",
        "typedef",
        "virtual",
    }


def test_the_real_headers_give_the_same_events(ranklint):
    include = FRAMEWORKS / "include"
    if not (include / "torch").is_dir():
        pytest.skip("PyTorch is not installed; `make install-frameworks` does that")

    def events():
        done = ranklint("trace", "train.cpp")
        assert done.stderr == ""
        return re.sub(r"#\d+", "", done.stdout)

    ranklint.write({"train.cpp": FORMS})
    ours = events()
    flags = [f"-I{include}", f"-I{include}/torch/csrc/api/include"]
    real = FORMS + "#ifndef TORCH_VERSION_MAJOR\n#error these are not the real headers\n#endif\n"
    ranklint.write({"train.cpp": real, "ranklint.toml": f"c-flags = {json.dumps(flags)}"})
    assert events() == ours and all(event in ours for event in ("draw", "forward", "backward", "step"))
