PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install demo test starter

install: $(INSTALLED)

$(INSTALLED): setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/accelerate launch recipes/meta_train.py --output_dir outputs/demo --overwrite_output_dir

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# In the package the checkpoint loads with no name, so its card is told so.
starter: $(INSTALLED)
	$(if $(DATA_DIR),,$(error Set DATA_DIR to the folder that holds few-nerd/all-types.txt.gz))
	$(BIN)/accelerate launch recipes/meta_train.py recipes/configs/starter.yaml --data_dir $(DATA_DIR)
	cp outputs/starter/config.json outputs/starter/model.safetensors hf_fewshot_ner/starter/
	sed 's/from_pretrained("starter")/from_pretrained()/' outputs/starter/README.md > hf_fewshot_ner/starter/README.md
