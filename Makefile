PYTHON ?= python3
BIN := .venv/bin

.PHONY: results thesis test lint docs notebooks install r pomegranate dagma

thesis: install
	$(BIN)/bnbench run thesis --fetch $(ARGS)

# The published run: every experiment, with every peer.
EXPERIMENTS = $(basename $(notdir $(wildcard experiments/bnbench_experiments/sweeps/*.toml)))
results: r pomegranate dagma
	set -e; for name in $(EXPERIMENTS); do \
		$(BIN)/bnbench run $$name --fetch --out out/results/$$name; \
	done
	rm -rf $(addprefix results/,$(EXPERIMENTS))
	$(BIN)/bnbench report out/results --out results --pack
	cp results/guide/tables/guide-evidence.csv experiments/bnbench_experiments/measured/
	$(BIN)/bnbench report results  # the regret goes by the new evidence

test: .venv/dev.done
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs.done
	$(BIN)/mkdocs build

notebooks: install .venv/notebooks.done
	$(BIN)/jupyter lab notebooks

install: .venv/install.done
	$(BIN)/bnbench compile

# R and bnlearn, from conda-forge. bnbench looks for them in its environment's r/ folder.
r: install
	test -d .venv/r/lib/R/library/bnlearn || \
		micromamba create --yes --quiet --prefix $(CURDIR)/.venv/r --override-channels --channel conda-forge r-bnlearn=5.1 r-jsonlite

# Extras of their own, because PyTorch is large. TORCH can name a smaller build of it.
TORCH ?= torch
pomegranate dagma: install
	$(BIN)/python -m pip install --quiet '$(TORCH)' --editable '.[$@]'

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bnbench needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv

# The `peers` extra, one at a time and from wheels only, so that no peer blocks the rest.
define install_peers
	@$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["peers"], sep="\n")' | \
	while read -r peer; do \
		$(BIN)/python -m pip install --quiet --only-binary flopsearch,pyagrum,pybnesian "$$peer" </dev/null || \
			echo "Going on without $${peer%%[>;]*}, which did not install." >&2; \
	done
endef

.venv/install.done: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(install_peers)
	touch $@

.venv/docs.done .venv/notebooks.done: .venv/%.done: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

.venv/dev.done: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,dask]'
	$(install_peers)
	touch $@ .venv/install.done
