"""Domain MLM against `Trainer` with `DataCollatorForLanguageModeling`, on the same text and at the same precision."""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

from accelerate import Accelerator, PartialState
from common import RESULTS, Cell, Results, compare, take_turns
from datasets import Dataset
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling, Trainer, TrainingArguments

from hf_fewshot_ner.data.corpus import Corpus
from hf_fewshot_ner.data.token_blocks import write_tokens
from hf_fewshot_ner.models.encoder_loading import load_tokenizer
from hf_fewshot_ner.training.loop import ParameterGroup, train
from hf_fewshot_ner.training.mlm import MlmArguments, MlmObjective, load_language_model
from hf_fewshot_ner.training.schedule import Schedule

MODEL = "google-bert/bert-base-cased"


def measure(file: Path, words: int, rounds: int, precision: str) -> Cell:
    """The text is split among the rounds. The peer gets our blocks, attention kernel, optimiser and dropout of 0."""
    tokenizer, arguments = load_tokenizer(MODEL, {}), MlmArguments()
    ours = load_language_model(MODEL)[0].to(PartialState().device)
    peer = AutoModelForMaskedLM.from_pretrained(MODEL, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    texts, seconds = Corpus([file]).texts(), {"peer": list[float](), "ours": list[float]()}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            share: list[str] = []
            while sum(len(text.split()) for text in share) < words / rounds:
                share += itertools.islice(texts, 1)
            objective = MlmObjective(
                ours, tokenizer, write_tokens(share, tokenizer, Path(folder, "a"), 10**9), arguments, 0
            )
            peer.set_attn_implementation(ours.config._attn_implementation)
            blocks = objective.corpus.blocks(range(objective.held_out.start), objective.size)[0].tolist()
            rows = [[tokenizer.cls_token_id, *ids, tokenizer.sep_token_id] for ids in blocks]
            dataset = Dataset.from_dict({"input_ids": rows})
            settings = TrainingArguments(
                folder,
                num_train_epochs=1,
                per_device_train_batch_size=arguments.mlm_batch_size,
                learning_rate=arguments.mlm_learning_rate,
                optim="adamw_torch_fused",
                bf16=precision == "bf16",
                use_cpu=ours.device.type == "cpu",
                save_strategy="no",
                report_to=[],
                dataloader_pin_memory=False,
            )
            trainer = Trainer(peer, settings, DataCollatorForLanguageModeling(tokenizer), dataset)
            schedule = Schedule(max_steps=objective.steps_per_epoch, eval_steps=objective.steps_per_epoch)
            groups = [ParameterGroup(params=list(ours.parameters()), lr=arguments.mlm_learning_rate)]
            own = functools.partial(train, Accelerator(mixed_precision=precision), objective, groups, dict, schedule)
            for name, times in take_turns({"peer": trainer.train, "ours": own}, 1).items():
                seconds[name] += times
    return compare(**seconds) | {"words": words}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--mixed_precision", choices=("no", "bf16"), default="no")
    parser.add_argument("--output", type=Path, default=RESULTS / "speed_mlm.json")
    arguments = parser.parse_args()
    file = arguments.data_dir / "text" / "computer-science.txt.gz"
    results, precision = Results(arguments.output, None), arguments.mixed_precision
    print(results.cell(f"mlm/{precision}", measure, file, arguments.words, arguments.rounds, precision))


if __name__ == "__main__":
    main()
