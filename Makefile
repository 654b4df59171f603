PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# One process a core and one thread a process: the tests' problems are too small for more.
# Many tests start Python again, which must not have to compile every module each time.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
	$(BIN)/pytest --numprocesses auto --maxprocesses 8

.PHONY: run test test-slow lint format env constraints

run: $(READY) ## Train CPUGA on the demo. ARGS takes overrides.
	$(BIN)/alignkit train recipes/cpuga.yaml $(ARGS)

# Each process starts on a stretch of its own, and so shares fixtures and compiles other kernels.
test: $(READY)
	$(PYTEST) --dist worksteal -m "not slow" $(ARGS)

test-slow: $(READY) ## The second tier: combinations, statistics, browsers, real data and installs.
	$(PYTEST) --dist loadgroup -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

env: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

constraints: ## Pin what is installed. A local label such as +cpu would tie the file to one platform.
	echo "# The development environment. Written by 'make constraints'." > constraints.txt
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip | sed 's/+.*//' >> constraints.txt
