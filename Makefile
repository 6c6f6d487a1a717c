# Each target first installs what it needs: Debian's packages with apt-get, Python's tools into $(VENV), and
# conda-forge's into $(ENVIRONMENTS), which all checkouts share since it takes gigabytes.
BUILD ?= build
VENV ?= .venv
PYTHON ?= python3
ENVIRONMENTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ranklint
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

QUICK := $(BUILD)-quick
SANITIZED := $(BUILD)-sanitized
GPU := $(BUILD)-gpu
TOOLS := $(VENV)/installed
CONFIGURE := cmake --log-level=NOTICE -DRANKLINT_GRAMMAR_ARCHIVES=$(abspath $(BUILD))/archives
BOTH_BACKENDS := -DRANKLINT_BACKENDS='cpu;cuda'
STRICT := -DRANKLINT_TESTS=ON -DRANKLINT_WERROR=ON $(BOTH_BACKENDS) \
  -DCMAKE_CUDA_COMPILER="$$(scripts/find-nvcc $(ENVIRONMENTS)/cuda)"
BUILD_PACKAGES := gcc libc6-dev cmake python3-pip libpcre2-dev libjansson-dev libyaml-dev libclang1
RUNTIME_PACKAGES := libopenmpi-dev openmpi-bin iproute2
TEST_PACKAGES := $(BUILD_PACKAGES) $(RUNTIME_PACKAGES) g++ libclang-dev libcmocka-dev patch git zsh fish groff-base
PYTEST := $(VENV)/bin/pytest --numprocesses $(JOBS)
MPI_TESTS := tests/runtime tests/verify tests/fix/test_closed_loop_in_c.py
# A file stays with one worker, since its tests may share a costly fixture. Ranks and builds fill the cores by themselves.
PYTEST_BY_FILE := $(PYTEST) --dist loadfile $(addprefix --ignore ,$(MPI_TESTS) tests/packaging)
STANDARD_LIBRARY_TEST := tests/python/test_against_ast.py::test_standard_library
QUICK_TESTS := $(addprefix tests/,test_fixtures.py test_twins.py test_rule_pages.py test_walls.py test_framework_table.py \
  fix/test_fixture_fixes.py trace python) --deselect $(STANDARD_LIBRARY_TEST)
C_FILES = $(shell find analyzer cmake grammars rules runtime tests -name '*.[ch]' -o -name '*.cu')

export RANKLINT_FRAMEWORKS := $(abspath $(ENVIRONMENTS))/frameworks
export RANKLINT_TOOLS := $(abspath $(ENVIRONMENTS))/tools
export RANKLINT_ARCHIVES := $(abspath $(BUILD))/archives

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: build runtime demo quick test test-frameworks format lint lint-c lint-python bench configure-sanitized \
  gpu-files gpu-build gpu-verify gpu-checks gpu-test \
  install-frameworks install-packaging-tools install-neovim test-editors bench-server fuzz test-threads test-libraries accuracy

build:
	@scripts/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) -B $(BUILD) -DRANKLINT_BACKENDS=none
	cmake --build $(BUILD) -j $(JOBS) --target ranklint

# What `ranklint verify` runs. The CUDA back end is built too, where nvcc and NCCL are found.
runtime:
	@scripts/install-packages $(BUILD_PACKAGES) $(RUNTIME_PACKAGES)
	$(CONFIGURE) -B $(BUILD) -DRANKLINT_BACKENDS='cpu;auto'
	cmake --build $(BUILD) -j $(JOBS) --target ranklint runtime

demo: build
	$(BUILD)/ranklint check --exit-zero examples/demo

# The loop for every edit. -O1 compiles fast and runs fast enough, and without LTO the unit tests relink at once.
quick: $(TOOLS)
	@scripts/install-packages $(BUILD_PACKAGES) ninja-build libcmocka-dev patch
	$(CONFIGURE) -B $(QUICK) -G Ninja -DRANKLINT_TESTS=ON -DRANKLINT_WERROR=ON -DRANKLINT_BACKENDS=none \
	  -DRANKLINT_LTO=OFF -DCMAKE_C_FLAGS_RELEASE=-O1
	cmake --build $(QUICK) -j $(JOBS)
	ctest --test-dir $(QUICK) -j $(JOBS) --output-on-failure --no-tests=error --progress
	RANKLINT=$(QUICK)/ranklint $(PYTEST) $(QUICK_TESTS)

test: $(TOOLS) install-frameworks install-packaging-tools install-neovim configure-sanitized
	$(CONFIGURE) -B $(BUILD) $(STRICT)
	cmake --build $(BUILD) -j $(JOBS)
	cmake --build $(SANITIZED) -j $(JOBS)
	ctest --test-dir $(SANITIZED) -j $(JOBS) --output-on-failure --no-tests=error
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	RANKLINT=$(SANITIZED)/ranklint $(PYTEST_BY_FILE) --ignore tests/frameworks --ignore tests/lsp/test_same_as_check.py \
	  --ignore tests/test_properties.py --deselect $(STANDARD_LIBRARY_TEST)
	RANKLINT=$(SANITIZED)/ranklint $(VENV)/bin/pytest $(MPI_TESTS) -k 'not (pytorch or autocast or builds_once)'
	RANKLINT=$(BUILD)/ranklint $(PYTEST_BY_FILE)
	RANKLINT=$(BUILD)/ranklint $(VENV)/bin/pytest $(MPI_TESTS) tests/packaging

# The long form of what `make test` runs in the real frameworks, and those that need environments of their own.
test-frameworks: runtime $(TOOLS) install-frameworks
	@scripts/install-environment environments/xla.txt $(ENVIRONMENTS)/xla
	$(ENVIRONMENTS)/xla/bin/pip install --quiet torch_xla==2.9.0
	@scripts/install-environment environments/heavy.txt $(ENVIRONMENTS)/heavy
	$(ENVIRONMENTS)/heavy/bin/pip install --quiet deepspeed==0.20.3 'ray[train]==2.61.0'
	@scripts/install-environment environments/horovod.txt $(ENVIRONMENTS)/horovod
	RANKLINT=$(BUILD)/ranklint RANKLINT_STEPS=500 RANKLINT_MESH_STEPS=1000 RANKLINT_TRAINERS=1000 \
	  $(VENV)/bin/pytest -rP tests/frameworks tests/fix/test_random_trainers.py

# The language server in Helix, Emacs and VS Code as well. `make test` runs it in Neovim.
test-editors: build $(TOOLS) install-neovim
	@scripts/install-packages tmux chromium emacs-nox elpa-eglot
	@scripts/install-environment environments/editors.txt $(ENVIRONMENTS)/editors
	RANKLINT=$(BUILD)/ranklint RANKLINT_ALL_EDITORS=1 $(VENV)/bin/pytest tests/lsp/test_editors.py

# What gpu-test would need a network for.
gpu-files:
	scripts/gather-gpu-files $(RANKLINT_ARCHIVES)

# Installs nothing, and needs no MPI.
gpu-test: gpu-verify gpu-checks

# The linter is not optimised, since it only starts the runs and judges them.
gpu-build:
	@test -d $(RANKLINT_ARCHIVES)/wheels || { echo "Run 'make gpu-files' first, where there is a network." >&2; exit 2; }
	$(CONFIGURE) -B $(GPU) -DRANKLINT_BACKENDS=cuda -DRANKLINT_RUNTIME_TESTS=ON -DRANKLINT_RUNTIME_PYTHON=$(PYTHON) \
	  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DRANKLINT_LTO=OFF -DCMAKE_C_FLAGS_RELEASE=-O0 -DCMAKE_RULE_MESSAGES=OFF
	cmake --build $(GPU) -j $(JOBS) --target ranklint runtime check_library_cuda

gpu-verify: gpu-build
	$(GPU)/ranklint verify --backend cuda --timeout 30 missing-global-average
	$(GPU)/ranklint verify --backend cuda --timeout 10 --report $(GPU)/verify.html
	$(GPU)/ranklint verify --backend cuda --timeout 10 --mesh 2x2 missing-global-average rank-divergent-collective

# Most of a test's time goes into starting CUDA and NCCL, so several files run at once.
gpu-checks: gpu-build
	mkdir -p $(GPU)/wheels && cd $(GPU)/wheels && for wheel in $(RANKLINT_ARCHIVES)/wheels/*.whl; do \
	  cmake -E tar xf "$$wheel" || exit; done
	RANKLINT=$(GPU)/ranklint RANKLINT_TEST_BACKEND=cuda PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
	  PYTHONPATH=$(abspath $(GPU))/wheels$${PYTHONPATH:+:$$PYTHONPATH} $(PYTHON) -m pytest -rsP \
	  -p xdist.plugin --numprocesses 3 --dist loadfile \
	  -W ignore::pytest.PytestConfigWarning tests/runtime --ignore tests/runtime/test_start.py -k 'not simulated'

install-frameworks:
	@scripts/install-environment environments/frameworks.txt $(RANKLINT_FRAMEWORKS)
	@scripts/install-wheels environments/engines-wheels.txt $(RANKLINT_FRAMEWORKS) $(ENVIRONMENTS)/engines

install-packaging-tools:
	@scripts/install-environment environments/tools.txt $(RANKLINT_TOOLS)
	@scripts/fetch-debian-sources $(RANKLINT_ARCHIVES)

install-neovim:
	@scripts/install-environment environments/neovim.txt $(ENVIRONMENTS)/neovim

configure-sanitized:
	@scripts/install-packages $(TEST_PACKAGES)
	$(CONFIGURE) -B $(SANITIZED) $(STRICT) -DRANKLINT_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
	  -DCMAKE_CUDA_ARCHITECTURES=80-virtual

format: $(TOOLS)
	@scripts/install-packages clang-format
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format

lint: lint-python lint-c

# pyproject.toml says which files each tool reads.
lint-python: $(TOOLS)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

# clang-tidy reports clang's own warnings too, so this stands in for a build with clang. It gets one file at a time,
# because version 14 keeps the state of its va_list checks from file to file.
lint-c: configure-sanitized
	@scripts/install-packages clang-format clang-tidy
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -n 1 -P $(JOBS) \
	  clang-tidy --quiet --extra-arg=-fno-caret-diagnostics -p $(SANITIZED)

bench: build $(TOOLS)
	@scripts/install-packages hyperfine time
	$(VENV)/bin/python scripts/bench.py $(BUILD)/ranklint $(VENV)/bin/ruff $(TREES)

# ONLY takes the script's options, such as ONLY="--table unseen --batch 21 --planted".
accuracy: build
	@test -n "$(CLONES)" || { echo "Name a folder of clones: make accuracy CLONES=FOLDER" >&2; exit 2; }
	@scripts/install-packages git
	$(PYTHON) -B scripts/accuracy.py "$(CLONES)" --ranklint $(BUILD)/ranklint $(ONLY)

bench-server: build $(TOOLS)
	@scripts/install-packages procps
	$(VENV)/bin/python scripts/bench_server.py $(BUILD)/ranklint $(VENV)/bin/ruff "$(TREE)" "$(FILE)" --edits $(or $(EDITS),10000)

# These three take too long for CI. docs/robustness.md describes them.
fuzz:
	@scripts/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev time
	CC=clang $(CONFIGURE) -B $(BUILD)-fuzz -DRANKLINT_BACKENDS=none -DRANKLINT_SANITIZE=ON -DRANKLINT_FUZZ=ON \
	  -DCMAKE_BUILD_TYPE=Debug
	cmake --build $(BUILD)-fuzz -j $(JOBS) --target fuzzer
	scripts/fuzz $(BUILD)-fuzz/fuzzer $(or $(DURATION),1200) $(TARGETS)

test-threads: $(TOOLS)
	@scripts/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) -B $(BUILD)-threads -DRANKLINT_BACKENDS=none -DCMAKE_BUILD_TYPE=Debug \
	  -DCMAKE_C_FLAGS='-O1 -fsanitize=thread'
	cmake --build $(BUILD)-threads -j $(JOBS) --target ranklint
	RANKLINT_THREADS=8 $(BUILD)-threads/ranklint check --exit-zero --statistics fixtures $(TREES)
	RANKLINT_THREADS=8 RANKLINT=$(BUILD)-threads/ranklint $(VENV)/bin/pytest \
	  $(addprefix tests/lsp/test_,diagnostics.py protocol.py workspace.py)

test-libraries: build $(TOOLS) install-frameworks
	$(VENV)/bin/python scripts/check_libraries.py $(BUILD)/ranklint $(RANKLINT_FRAMEWORKS) $(TREES)

$(TOOLS): requirements-dev.txt
	@scripts/install-packages python3-venv
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@
