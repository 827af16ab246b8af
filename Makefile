PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
STARTERS := starter starter-small starter-multilingual

.PHONY: install demo docs test starters $(STARTERS)

install: $(INSTALLED)

$(INSTALLED): setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/accelerate launch recipes/meta_train.py --output_dir outputs/demo --overwrite_output_dir

docs: $(INSTALLED)
	$(BIN)/mkdocs build

test: $(INSTALLED) docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

starters: $(STARTERS)

$(STARTERS): $(INSTALLED)
	$(if $(DATA_DIR),,$(error Set DATA_DIR to the folder of corpora that docs/results.md describes))
	$(BIN)/accelerate launch recipes/meta_train.py starters/common starters/$@ --data_dir $(DATA_DIR) --mixed_precision bf16
	cp $(addprefix outputs/$@/,config.json model.safetensors README.md) hf_fewshot_ner/starters/$@/
