# Each target sets up what it needs in VENV.
VENV ?= .venv
PYTHON ?= python3.15
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo tour test lint bench screenshot

demo: $(VENV)/installed
	"$(BIN)/gatebench" demo

tour: $(VENV)/installed
	"$(BIN)/gatebench" demo --tour

test: $(VENV)/installed-dev
	"$(BIN)/pytest" -q -n auto

lint: $(VENV)/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: $(VENV)/installed-dev $(VENV)/installed-bench
	-npm install --silent --prefix $(VENV)/npm vite-plus@0.3.3
	PATH="$(BIN)/../npm/node_modules/.bin:$$PATH" "$(BIN)/python" -m tests.benchmarks $(ROWS)

screenshot: $(VENV)/installed-dev
	"$(BIN)/python" -m tests.tui.screenshot docs/screenshot.svg

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/pip" install -q -e .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	"$(BIN)/pip" install -q -e '.[$*]'
	touch $@
