PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadfile

# The tests whose outcome can depend on the database or the broker.
ON_SERVERS := $(addprefix tests/,admin api campaigns catalogue connectors customers importing jobs serving)

.PHONY: demo test test-servers lint drill bench

demo: .venv/site
	@$(BIN)/ira demo $(ARGS)

test: .venv/dev
	$(PYTEST) $(ARGS)

test-servers: .venv/dev
	$(BIN)/python -m tests.services $(PYTEST) $(ON_SERVERS) $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

drill: .venv/dev
	$(BIN)/pytest -q -s -m drill tests/drill $(ARGS)

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Python 3.11 or newer is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt uv

.venv/site: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	@touch $@

.venv/dev .venv/bench: .venv/%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[$*]'
	@touch $@
