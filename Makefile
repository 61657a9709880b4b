PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmark peers

demo: .venv/installed
	$(BIN)/python examples/make_survey.py demo
	$(BIN)/hushtable publish demo/plan.toml --out demo/release

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadgroup

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

# The peers' pins conflict, so each has an environment of its own.
peers: $(patsubst benchmarks/peers/%.txt,.venv-peers/%,$(wildcard benchmarks/peers/*.txt))

.venv-peers/%: benchmarks/peers/%.txt
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet -r $< || (rm -r $@; false)

# Tumult shares a Spark session with hushtable. It takes Spark 4 only on Python 3.12, and runs on NumPy 2
# although it pins NumPy 1.
.venv-peers/tumult: benchmarks/peers/tumult.txt
	python3.12 -m venv $@
	$@/bin/pip install --quiet -r $< && $@/bin/pip install --quiet --editable . || (rm -r $@; false)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
