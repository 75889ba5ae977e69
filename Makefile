PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := @$(BIN)/python -m pip --quiet --quiet --disable-pip-version-check
LAYERS := host machines persistence render
SOURCES := $(sort $(shell find $(LAYERS) -type f -not -path '*/__pycache__/*'))
# The editable install links file by file, so its stamp is named after the list of files.
LINKED := $(VENV)/.linked-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: install demo test test-agents test-lowest soak mutate lint diagrams bench

install: $(LINKED)

demo: $(LINKED)
	$(BIN)/peerturn demo

test: $(LINKED) $(VENV)/.group-test $(VENV)/.extra-all
	$(BIN)/pytest -n auto -m 'not agents' $(ARGS)

# The real agents against a stand-in model. AGENTS names those to install, beside Codex.
test-agents: $(LINKED) $(VENV)/.group-test $(VENV)/.extra-all
	tests/agents/install.sh $(AGENTS)
	$(BIN)/pytest -m agents $(ARGS)

# Every `name>=version` among the package's requirements, as `name==version`.
test-lowest:
	@mkdir -p build
	sed -n '/^dependencies/,/^\[project.scripts/p' pyproject.toml \
		| grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/' > build/lowest.txt
	$(MAKE) test VENV=.venv-lowest PINS='--constraint build/lowest.txt'

soak: $(LINKED) $(VENV)/.group-test $(VENV)/.extra-all
	PEERTURN_SOAK=1 $(BIN)/pytest --timeout=0 -s tests/proofs tests/persistence tests/upkeep $(ARGS)

mutate: $(LINKED) $(VENV)/.group-test $(VENV)/.group-mutation
	$(BIN)/python tests/mutation/run.py $(ARGS)

bench: $(LINKED) $(VENV)/.group-bench $(VENV)/.group-test $(VENV)/.extra-all
	$(BIN)/python -m benchmarks $(ARGS)

diagrams: $(LINKED) $(VENV)/.extra-all
	$(BIN)/python diagrams/regenerate.py
	$(BIN)/python docs/draw_status.py
	$(BIN)/python docs/draw_panel.py

lint: $(LINKED) $(VENV)/.group-lint $(VENV)/.extra-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p peerturn
	$(BIN)/mypy examples tests/typing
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
