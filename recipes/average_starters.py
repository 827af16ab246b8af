"""Average the weights of two thin starters, of which the second went on from the first (Wortsman et al. 2022)."""

import argparse
import shutil
import tempfile
from pathlib import Path

from safetensors.torch import load_file, save_file

from hf_fewshot_ner.models.checkpoint_assembly import load_checkpoint
from hf_fewshot_ner.models.checkpoint_saving import save

_WEIGHTS = "model.safetensors"


def average(first: Path, second: Path, output: Path) -> None:
    earlier, later = load_file(first / _WEIGHTS), load_file(second / _WEIGHTS)
    mean = {name: ((earlier[name].float() + weight.float()) / 2).to(weight.dtype) for name, weight in later.items()}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(second / "config.json", folder)
        save_file(mean, Path(folder, _WEIGHTS), metadata={"format": "pt"})
        model, tokenizer = load_checkpoint(folder)
    facts = model.config.facts
    note = "The weights are the mean of those before and after the run whose settings are below."
    model.config.card = {**facts, "data": f"{facts['data']} {note}"}
    save(model, output, tokenizer=tokenizer, thin=True, overwrite=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("first", "second", "output"):
        parser.add_argument(name, type=Path)
    average(**vars(parser.parse_args()))
