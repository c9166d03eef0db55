PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test lint

run: .venv/installed
	@$(BIN)/edge-assistant

test: .venv/developing
	$(BIN)/pytest

# export/ and models/ install under edge_assistant, so the checkers are shown that layout.
lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint/edge_assistant/models
	cp -R edge_assistant evals pyproject.toml build/lint
	cp -R export build/lint/edge_assistant && cp models/__init__.py build/lint/edge_assistant/models
	cd build/lint && ../../$(BIN)/mypy --cache-dir ../mypy edge_assistant evals
	cd build/lint && ../../$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) was not found. Install the package python3 (3.11 to 3.14)." >&2; exit 1; }
	@$(PYTHON) scripts/check_requirements.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev,export,serve]'
	touch $@
