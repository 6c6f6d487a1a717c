"""Our declarations of libclang's interface, against the real header."""

import re
import subprocess
from pathlib import Path

import pytest

ANALYZER = Path(__file__).resolve().parents[2] / "analyzer"
HEADERS = sorted(Path("/usr/lib").glob("llvm-*/include/clang-c/Index.h"))
FIELDS = {
    "CXCursor": ["kind"],
    "CXType": ["kind"],
    "CXSourceRangeList": ["count", "ranges"],
    "struct CXUnsavedFile": ["Filename", "Contents", "Length"],
}

pytestmark = pytest.mark.skipif(not HEADERS, reason="libclang-dev is not installed")


def printed(folder, header, expressions):
    lines = "".join(f'  printf("{expression} = %zu\\n", (size_t){expression});\n' for expression in expressions)
    includes = "".join(f"#include <{name}>\n" for name in (header, "c/clang_functions.h", "stddef.h", "stdio.h"))
    (folder / "probe.c").write_text(f"{includes}int main(void) {{\n{lines}}}\n")
    subprocess.run(["cc", f"-I{ANALYZER}", f"-I{HEADERS[-1].parents[1]}", "probe.c"], cwd=folder, check=True)
    return subprocess.run([folder / "a.out"], capture_output=True, text=True, check=True).stdout.splitlines()


def test_numbers_and_layouts(tmp_path):
    text = (ANALYZER / "c/clang_types.h").read_text()
    types = [*re.findall(r"} (CX\w+);", text), *re.findall(r"^((?:enum|struct) CX\w+) {", text, re.MULTILINE)]
    expressions = [
        *re.findall(r"(CX\w+) = ", text),
        *(f"{measure}({name})" for name in types for measure in ("sizeof", "_Alignof")),
        *(f"offsetof({name}, {field})" for name, fields in FIELDS.items() for field in fields),
    ]
    assert len(expressions) > 100
    assert printed(tmp_path, "c/clang_types.h", expressions) == printed(tmp_path, "clang-c/Index.h", expressions)


def test_signatures(tmp_path):
    functions = re.findall(
        r"^ +X\(([^,]+), (\w+),([^)]+)\)", (ANALYZER / "c/clang_functions.h").read_text(), re.MULTILINE
    )
    expressions = [
        f"__builtin_types_compatible_p(__typeof__(clang_{name}), {result}({' '.join(parameters.split())}))".replace(
            "\\", ""
        )
        for result, name, parameters in functions
    ]
    assert len(expressions) > 50
    assert [line for line in printed(tmp_path, "clang-c/Index.h", expressions) if not line.endswith("= 1")] == []
