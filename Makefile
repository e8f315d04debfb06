UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
BIN := .venv/bin
# uv searches PATH for the version in .python-version, and pyenv's shims may not be on PATH.
PYENV_DIRECTORIES := $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/$(shell cat .python-version)*/bin)
CREATE_VENV := PATH="$$PATH$(subst $() ,,$(addprefix :,$(PYENV_DIRECTORIES)))" $(UV) venv --quiet
INSTALL := $(UV) pip install --quiet --compile-bytecode --python .venv --constraints constraints.txt

.PHONY: demo setup test lint fix benchmark constraints
.DELETE_ON_ERROR:

demo: .venv/.base
	@$(BIN)/moodstream demo $(FILE)

setup: .venv/.full

test: setup
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fix: setup
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .

# An editable install has no bytecode, which a wheel's installer writes.
benchmark: setup .tools/quix
	$(BIN)/python -m compileall -q stream
	PYTHONPATH="$(CURDIR):$(CURDIR)/tests" $(BIN)/python -m benchmarks $(ARGS)

constraints: | $(UV)
	$(UV) pip compile --quiet --upgrade --no-header --no-annotate --extra build --group dev --group peers \
		pyproject.toml --output-file constraints.txt

# Any Python will do. Outside the project, pyenv's python3 works even if the version in .python-version is missing.
.tools/uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.tools/uv"
	.tools/uv/bin/pip install --quiet uv

.tools/quix: | $(UV)
	$(CREATE_VENV) $@
	$(UV) pip install --quiet --compile-bytecode --python $@ --group quix

$(BIN)/python: | $(UV)
	$(CREATE_VENV) .venv

# The demo needs only the base install, which has no torch.
.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/.full: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[build]' --group dev --group peers
	@touch $@ .venv/.base
