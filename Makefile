PYTHON ?= python3

# The tests start many processes, each of which would otherwise compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint kernels

demo: .venv-demo/installed
	.venv-demo/bin/mdl learn corpora/penguins.csv --target species
	.venv-demo/bin/mdl risk corpora/biopsies.csv --target severity

test: .venv/installed
	$(MAKE) -j 2 lint kernels
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -q -n 2 --maxschedchunk 16

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-logo

kernels: .venv/installed
	.venv/bin/mdl compile

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

# uv takes half of pip's time, but does not read its settings for a mirror.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv
	.venv/bin/uv pip install --quiet --python .venv --editable ".[dev]" \
		|| .venv/bin/pip install --quiet --editable ".[dev]"
	touch $@
