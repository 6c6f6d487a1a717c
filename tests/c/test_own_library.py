"""A LibTorch program is read with our own small standard library, unless the real one might do better."""

import re
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
LIBTORCH = sorted(FIXTURES.glob("*/libtorch_*.cpp"))
# Only the real headers have this name, so it makes them be read.
WITH_REAL = "typedef std::nullptr_t unused;\n"
# `SAY` reports which library was read, since a gap names the first error.
SAY = "#ifdef __SEQUENCE\n#error own\n#else\n#error real\n#endif\n"
PROGRAM = """\
#include <torch/torch.h>
{above}
int main() {{
  torch::nn::Linear net(3, 1);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  {inside}
}}
"""
USES = """\
  std::vector<int64_t> order(8);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(std::random_device{}()));
  std::string name = "run" + std::to_string(order.size());
  std::function<int(int)> twice = [](int n) { return 2 * n; };
  auto shared = std::make_shared<std::pair<int, float>>(std::make_pair(1, 2.f));
  torch::Tensor x, y;
  std::tie(x, y) = std::make_tuple(torch::rand({3}), std::get<0>(x.max(1)));
  auto start = std::chrono::steady_clock::now();
  for (int i : order) {
    optimizer.zero_grad();
    torch::mse_loss(net(x), y).backward();
    optimizer.step();
    std::ofstream(name, std::ios::app | std::ios::out).close();
    std::cout << std::setw(3) << twice(i) << name << std::sqrt(i) << std::max(i, shared->first) << std::endl;
  }
  std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start).count();
"""


def library_of(ranklint, text):
    ranklint.write({"train.cpp": text.replace("<torch/torch.h>\n", "<torch/torch.h>\n" + SAY, 1)})
    (skipped,) = ranklint.report(".")["skipped"]
    return skipped["reason"].split()[-1]


def trace_of(ranklint, text):
    ranklint.write({"train.cpp": text})
    done = ranklint("trace", "train.cpp")
    return re.sub(r"#\d+", "", done.stdout + done.stderr)


@pytest.mark.parametrize(
    "text",
    [PROGRAM.format(above="", inside=USES), *(path.read_text() for path in LIBTORCH)],
    ids=["many uses", *(path.stem for path in LIBTORCH)],
)
def test_both_libraries_give_the_same_trace(ranklint, text):
    assert (library_of(ranklint, text), library_of(ranklint, text + WITH_REAL)) == ("own", "real")
    assert trace_of(ranklint, text) == trace_of(ranklint, text + WITH_REAL)


@pytest.mark.parametrize(
    ("above", "inside"),
    [
        ("", "std::map<int, int> table;"),
        ("using namespace std;", "map<int, int> table;"),
        ("", "std::vector<int> all; all.shrink_to_fit();"),
        ("", "std::vector<int> all(nullptr, nullptr, nullptr);"),
        ("#include <cstring>", 'strlen("a");'),
        ("#include <climits>", "int most = INT_MAX;"),
        ("void elsewhere(std::string);", 'elsewhere("a");'),
    ],
    ids=["class", "unqualified", "method", "overload", "function", "macro", "other unit"],
)
def test_what_ours_lacks_comes_from_the_real_one(ranklint, above, inside):
    assert library_of(ranklint, PROGRAM.format(above=above, inside=inside)) == "real"
