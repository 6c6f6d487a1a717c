# Each target first installs what it needs: Debian's packages with apt-get, Python's tools into $(VENV).
BUILD ?= build
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

SANITIZED := $(BUILD)-sanitized
TOOLS := $(VENV)/installed
CONFIGURE := cmake --log-level=NOTICE -DRANKLINT_GRAMMAR_ARCHIVES=$(abspath $(BUILD))/archives
STRICT := -DRANKLINT_TESTS=ON -DRANKLINT_WERROR=ON
BUILD_PACKAGES := gcc libc6-dev cmake python3-pip libpcre2-dev libjansson-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev
C_FILES = $(shell find analyzer grammars rules tests -name '*.[ch]')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: build demo test format lint lint-c lint-python bench configure-sanitized

build:
	@scripts/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target ranklint

demo: build
	$(BUILD)/ranklint check --exit-zero examples/demo

test: $(TOOLS) configure-sanitized
	$(CONFIGURE) -B $(BUILD) $(STRICT)
	cmake --build $(BUILD) -j $(JOBS)
	cmake --build $(SANITIZED) -j $(JOBS)
	ctest --test-dir $(SANITIZED) -j $(JOBS) --output-on-failure --no-tests=error
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	RANKLINT=$(SANITIZED)/ranklint $(VENV)/bin/pytest
	RANKLINT=$(BUILD)/ranklint $(VENV)/bin/pytest

configure-sanitized:
	@scripts/install-packages $(TEST_PACKAGES)
	$(CONFIGURE) -B $(SANITIZED) $(STRICT) -DRANKLINT_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug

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

# clang-tidy reports clang's own warnings too, so this stands in for a build with clang.
lint-c: configure-sanitized
	@scripts/install-packages clang-format clang-tidy
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -n 4 -P $(JOBS) \
	  clang-tidy --quiet --extra-arg=-fno-caret-diagnostics -p $(SANITIZED)

bench: build $(TOOLS)
	@scripts/install-packages hyperfine time
	scripts/bench $(BUILD)/ranklint $(VENV)/bin/ruff $(TREES)

$(TOOLS): requirements-dev.txt
	@scripts/install-packages python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@
