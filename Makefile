# Each target does its own set-up, and needs only Python 3.11+ with pip.
PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/bin/uv
BIN := .venv/bin

export UV_SYSTEM_CERTS := 1
export UV_PYTHON_DOWNLOADS := never
export UV_PROJECT_ENVIRONMENT := .venv

.PHONY: run test test-long faults bench lint messages weights ts-types ts-format

# exec, so that the SIGTERM that make passes on reaches the service and not a shell.
run: .venv/.synced
	@exec $(BIN)/keepwell serve

test: lint
	$(BIN)/python -m tests.support.browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-long: .venv/.synced-dev
	$(BIN)/python -m tests.support.browser
	$(BIN)/pytest -m long -rfEs --numprocesses 2 --dist loadfile

bench: | $(UV)
	$(UV) sync --locked --python $(PYTHON) --group bench --inexact
	$(BIN)/python -m benchmarks.speed --chart docs/images/speed.png

SEED ?= 1
faults: .venv/.synced-dev
	$(BIN)/python -m tests.faults --seed $(SEED) --operations 100000 --faults 200 --largest 10000

lint: .venv/.synced-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
		DATABASE_URL= KEEPWELL_HOME="$$home" $(BIN)/keepwell makemigrations --check --dry-run

# Needs GNU gettext. NEW=de starts another language.
messages: .venv/.synced
	$(BIN)/django-admin makemessages --settings config.settings $(if $(NEW),--locale $(NEW),--all) --no-location --no-obsolete --no-wrap -i '.*' -i tests -i client-ts
	$(BIN)/django-admin compilemessages -i '.*' -i client-ts

weights: .venv/.synced
	$(BIN)/python -m memory.language.classifiers

ts-types: .venv/.synced-dev
	$(BIN)/python -m tests.client_ts.project types

ts-format: .venv/.synced-dev
	$(BIN)/python -m tests.client_ts.project npm run format

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Keepwell needs Python 3.11 or later: name one with PYTHON=.")'
	PIP_ROOT_USER_ACTION=ignore $(PYTHON) -m pip install --quiet --disable-pip-version-check --upgrade --target .tools uv==$(UV_VERSION)

# --inexact leaves the development tools in place if `make test` has installed them.
.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --python $(PYTHON) --no-dev --inexact
	@touch $@

.venv/.synced-dev: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --python $(PYTHON)
	@touch $@ .venv/.synced
