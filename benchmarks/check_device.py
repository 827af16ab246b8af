"""Check the device that PyTorch finds against the CPU, end to end, on the bundled sample. It fails if they disagree."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from accelerate import PartialState
from common import table

from hf_fewshot_ner import NerPipeline, evaluate_tagger, fit, read_examples
from hf_fewshot_ner.baselines.registry import METHODS
from hf_fewshot_ner.data.reading import SAMPLE_FILE

# Rounding differs between devices and training amplifies it, so only a broken path should exceed this.
_TOLERANCE = 0.08
_SHORT_RUN = (
    "--max_steps 4 --tasks_per_step 2 --shots 1 --num_validation_episodes 2 --num_test_episodes 8 --head_dropout 0"
)
_VARIANTS = {name: f"--method {name}" for name in METHODS} | {
    "char_gru": "--model_name_or_path char_gru --dropout 0",
    "char_gru in bf16": "--model_name_or_path char_gru --dropout 0 --mixed_precision bf16",
    "fewner in bf16": "--mixed_precision bf16",
}


def meta_training_f1(flags: str, device: str) -> float:
    """Accelerate takes one device for a whole process, so each run has its own."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hf_fewshot_ner", "meta-train", *f"{_SHORT_RUN} {flags}".split()]
        environment = os.environ | {"ACCELERATE_USE_CPU": str(device == "cpu")}
        subprocess.run([*command, "--output_dir", folder], env=environment, check=True, stdout=sys.stderr)
        (scores,) = json.loads(Path(folder, "test_results.json").read_text()).values()
    return scores["micro_f1"]


def tagging_f1s(device: str) -> Iterator[float]:
    """Those of `adapt`, of its tagger after saving and loading, and of `fit`."""
    sample = read_examples(SAMPLE_FILE)
    labels, gold = sample[::3], sample[1::3]
    base = NerPipeline.from_pretrained("starter-small", device=device)
    tagger = base.adapt(labels)
    yield evaluate_tagger(tagger, gold)["f1"]
    with tempfile.TemporaryDirectory() as folder:
        tagger.save_pretrained(folder, thin=True)
        yield evaluate_tagger(NerPipeline.from_pretrained(folder, device=device), gold)["f1"]
    yield evaluate_tagger(fit(labels, unlabeled=sample[2::3], dev=gold, model=base), gold)["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="*", choices=_VARIANTS, default=list(_VARIANTS), help="Of meta-training.")
    arguments = parser.parse_args()
    devices = "cpu", PartialState().device.type
    if devices[1] == "cpu":
        print("PyTorch finds no accelerator, so the CPU is compared with itself.", file=sys.stderr)
    rows = list(zip(("adapt", "save, load and tag", "fit"), *map(tagging_f1s, devices), strict=True))
    rows += [(name, *(meta_training_f1(_VARIANTS[name], device) for device in devices)) for name in arguments.runs]
    print(table(["F1", *devices], [[name, *(f"{100 * f1:.1f}" for f1 in scores)] for name, *scores in rows]))
    if failed := [name for name, on_cpu, on_device in rows if not abs(on_cpu - on_device) <= _TOLERANCE]:
        sys.exit(f"These differ from the CPU: {', '.join(failed)}")


if __name__ == "__main__":
    main()
