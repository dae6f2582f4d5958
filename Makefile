PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(dir $(wildcard datasets/*/pyproject.toml plugins/*/pyproject.toml))
BRIDGE := bridges/pointcept
SOURCES := plantcept weights $(wildcard datasets/*/plantcept_* plugins/*/plantcept_* bridges/*/plantcept_*)
INSTALLED := .venv/.installed

.PHONY: install demo docs test test-pointcept lint bench wheels

install: $(INSTALLED)

$(INSTALLED): pyproject.toml $(addsuffix pyproject.toml,$(PACKAGES))
	$(PYTHON) -m venv .venv
	$(BIN)/pip install hatchling editables  # once, and not in an environment of its own for each package
	$(BIN)/pip install --no-build-isolation -e '.[dev,e57,usdz]' $(addprefix -e ./,$(PACKAGES))
	touch $@

demo: install
	$(BIN)/plantcept train strawberry-sim --minutes 2.5 --out demo/run --overwrite
	$(BIN)/plantcept evaluate strawberry-sim --weights demo/run
	$(BIN)/python examples/unseen_strawberries.py demo/scans
	$(BIN)/plantcept segment demo/scans --weights demo/run --out demo/labelled --picture
	$(BIN)/plantcept measure demo/labelled --crop strawberry --out demo/results
	@echo "Open demo/results/report.html"

docs: install
	$(BIN)/mkdocs build --strict

test: install
	$(BIN)/pytest

# The bridge and what it needs lie apart from the other packages, where `make test` does not see them.
BRIDGE_SITE := .venv/pointcept
INTO_BRIDGE_SITE := $(BIN)/pip install --no-build-isolation --no-deps --upgrade --target $(BRIDGE_SITE)

test-pointcept: install
	@test -d "$(POINTCEPT)/pointcept" || { echo "Name your checkout: make test-pointcept POINTCEPT=DIR"; exit 1; }
	test -d $(BRIDGE_SITE)/torch_scatter || FORCE_ONLY_CPU=1 $(INTO_BRIDGE_SITE) torch-scatter yapf
	$(INTO_BRIDGE_SITE) ./$(BRIDGE)
	PYTHONPATH=$(BRIDGE_SITE) PLANTCEPT_POINTCEPT="$(POINTCEPT)" $(BIN)/pytest $(BRIDGE)/tests

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCES)
	$(BIN)/lint-imports --no-cache

# SCAN names a dense scan of a plant; without it, one is simulated.
bench: install
	$(BIN)/pip install --quiet open3d-cpu pykdtree  # peers that nothing else needs
	for name in pipeline command spunet kdtree outlier sampling mean_shift; do $(BIN)/python benchmarks/$${name}_speed.py $(SCAN) || exit; done
	for name in text pointnet2 measure gpu; do $(BIN)/python benchmarks/$${name}_speed.py || exit; done

# Each wheel is built from its sdist, which shows that the sdist is whole.
wheels: install
	rm -rf dist
	for package in . $(PACKAGES) $(BRIDGE); do \
		(cd $$package && "$(CURDIR)/$(BIN)/hatchling" build --target sdist --directory "$(CURDIR)/dist") || exit; \
	done
	$(BIN)/pip wheel --quiet --no-build-isolation --no-deps --wheel-dir dist dist/*.tar.gz
