PYTHON ?= python3

.PHONY: demo test

demo: .venv-demo/installed
	.venv-demo/bin/mdl learn corpora/penguins.csv --target species

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/mdl learn corpora/iris.csv --effort 0.2 > /dev/null  # Compiles the kernels once.
	.venv/bin/pytest -q -n 2

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@
