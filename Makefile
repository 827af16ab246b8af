PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
STARTERS := starter starter-small starter-multilingual
STARTER_FILES := config.json model.safetensors README.md
TRAIN_STARTER := $(BIN)/accelerate launch recipes/meta_train.py starters/common
DATA_DIR ?= $(error Set DATA_DIR to the folder of corpora that docs/results.md describes)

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

starter: $(INSTALLED)
	$(TRAIN_STARTER) starters/$@ --data_dir $(DATA_DIR) --mixed_precision bf16
	$(TRAIN_STARTER) starters/$@-continued --data_dir $(DATA_DIR)
	$(BIN)/python recipes/average_starters.py outputs/$@ outputs/continued/$@ outputs/averaged/$@
	cp $(addprefix outputs/averaged/$@/,$(STARTER_FILES)) hf_fewshot_ner/starters/$@/

starter-small: $(INSTALLED)
	$(TRAIN_STARTER) starters/$@ --data_dir $(DATA_DIR) --mixed_precision bf16
	$(TRAIN_STARTER) starters/$@-continued --data_dir $(DATA_DIR)
	cp $(addprefix outputs/continued/$@/,$(STARTER_FILES)) hf_fewshot_ner/starters/$@/

starter-multilingual: $(INSTALLED)
	$(TRAIN_STARTER) starters/$@ --data_dir $(DATA_DIR) --mixed_precision bf16
	cp $(addprefix outputs/$@/,$(STARTER_FILES)) hf_fewshot_ner/starters/$@/
