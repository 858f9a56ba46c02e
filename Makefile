BIN := .venv/bin
SOURCES := sandbox authoring fleet protos tests examples benchmarks compatibility

unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test lint format stubs bench compatibility setup

demo: setup
	@$(BIN)/python -m examples.demo

serve: setup
	@$(BIN)/python -m examples.serve $(ARGS)

test: setup
	$(BIN)/pytest -q -n 3 --dist worksteal $(ARGS)

lint: setup
	$(BIN)/ruff check $(SOURCES)
	$(BIN)/black --check --quiet $(SOURCES)
	$(BIN)/mypy
	$(BIN)/mypy --python-version 3.10 --package evalfleet
	$(BIN)/lint-imports
	scripts/check-protos

format: setup
	$(BIN)/black --quiet $(SOURCES)
	$(BIN)/ruff check --fix --quiet $(SOURCES)

stubs: setup
	scripts/generate-stubs

bench: setup
	$(BIN)/python -m benchmarks.side_by_side $(ARGS)

compatibility: setup
	@$(BIN)/python -m compatibility $(ARGS)

setup:
	@scripts/setup
