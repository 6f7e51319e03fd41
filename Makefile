# Each target sets itself up in .venv. To choose the Python: make test PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test soak bench score programs lint format clean

run: .venv/has-package
	@cd examples/home && exec ../../$(BIN)/reactor run

test: .venv/has-tools
	$(BIN)/pytest -n 2 $(ARGS)

soak: .venv/has-tools
	REACTOR_SOAK=1 $(BIN)/pytest tests/faults --timeout 0

bench: .venv/has-peers
	@$(BIN)/python -m benchmarks $(ARGS)

# Scores a real model, which takes minutes: make score URL=http://127.0.0.1:8080/v1 MODEL=smol
CASES ?= tests/evaluation/held_out.jsonl
score: .venv/has-package
	$(BIN)/reactor eval $(CASES) --base-url $(URL) --model $(MODEL)

# Runs the real agent programs against a stand-in server, with no network but loopback. It needs root, npm and iproute2.
programs: .venv/has-tools
	npm install --silent --prefix .venv/programs @anthropic-ai/claude-code @openai/codex @google/gemini-cli
	unshare -n env -i PATH="$$PATH:/usr/sbin" REACTOR_TEST_PROGRAMS=$(CURDIR)/.venv/programs/node_modules/.bin \
	  sh -c 'ip link set lo up && $(BIN)/pytest tests/engines/test_real_programs.py'

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/has-tools
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf .venv build dist *.egg-info .mypy_cache .pytest_cache .ruff_cache

# pip comes last in a new environment, so one that was left half made is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "Python 3.11 or newer is needed, and $(PYTHON) is: $$($(PYTHON) --version 2>/dev/null || echo not found)."; \
	  echo "Install one and name it, as in: make $(or $(MAKECMDGOALS),run) PYTHON=python3.12"; exit 1; } >&2
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
	  echo "$(PYTHON) lacks its venv module. On Debian or Ubuntu: sudo apt install python3-venv"; exit 1; } >&2
	$(PYTHON) -m venv --clear .venv

.venv/has-package: pyproject.toml $(BIN)/pip
	@echo "Installing agent-reactor into .venv"
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/has-tools: pyproject.toml $(BIN)/pip
	@echo "Installing agent-reactor and its development tools into .venv"
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch .venv/has-package $@

.venv/has-peers: pyproject.toml $(BIN)/pip
	@echo "Installing agent-reactor and the peers of its benchmarks into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	@touch .venv/has-package $@
