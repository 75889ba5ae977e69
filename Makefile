PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := @$(BIN)/python -m pip --quiet --quiet --disable-pip-version-check
LAYERS := host machines persistence render
SOURCES := $(sort $(shell find $(LAYERS) -type f -not -path '*/__pycache__/*'))
# The editable install links file by file, so its stamp is named after the list of files.
LINKED := $(VENV)/.linked-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: install demo test test-lowest soak mutate lint diagrams bench

install: $(LINKED)

demo: $(LINKED)
	$(BIN)/peerturn demo

test: $(LINKED) $(VENV)/.group-test $(VENV)/.extra-http $(VENV)/.extra-mcp
	$(BIN)/pytest -n auto $(ARGS)

# Every `name>=version` among the package's requirements, as `name==version`.
test-lowest:
	@mkdir -p build
	sed -n '/^dependencies/,/^\[project.scripts/p' pyproject.toml \
		| grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/' > build/lowest.txt
	$(MAKE) test VENV=.venv-lowest PINS='--constraint build/lowest.txt'

soak: $(LINKED) $(VENV)/.group-test
	PEERTURN_SOAK=1 $(BIN)/pytest --timeout=0 -s tests/proofs tests/persistence tests/upkeep $(ARGS)

mutate: $(LINKED) $(VENV)/.group-test $(VENV)/.group-mutation
	$(BIN)/python tests/mutation/run.py $(ARGS)

bench: $(LINKED) $(VENV)/.group-bench
	$(BIN)/python -m benchmarks.peers $(ARGS)

diagrams: $(LINKED)
	$(BIN)/python diagrams/regenerate.py

lint: $(LINKED) $(VENV)/.group-lint $(VENV)/.extra-http $(VENV)/.extra-mcp $(VENV)/.extra-codex
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p peerturn
	$(BIN)/mypy examples
	$(BIN)/lint-imports

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install 'pip>=25.1'
	@touch $@

$(LINKED): pyproject.toml $(VENV)/.created
	$(PIP) install $(PINS) -e . --config-settings editable_mode=strict
	@rm -f $(VENV)/.linked-* && touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(PIP) install $(PINS) --group $*
	@touch $@

$(VENV)/.extra-%: pyproject.toml $(VENV)/.created
	$(PIP) install $(PINS) -e '.[$*]' --config-settings editable_mode=strict
	@touch $@
