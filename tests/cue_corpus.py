"""A corpus in which only unlabelled text can teach the test names, and a tiny masked LM for it.

A cue such as "swallow" gives a name's type away. The pool has the new names after cues; dev and test have them without.
"""

import random

CUES = {"Drug": "swallow", "City": "visit"}
PLAIN = ["we", "they", "said", "then", "about", "again", "often", "there"]
KNOWN, NEW = range(6, 200), range(6)


def name(kind, number):
    return f"{kind.lower()}{number}"


def sentences(count, numbers, cue_share, seed, marked=True):
    rng, lines = random.Random(seed), {}
    while len(lines) < count:
        kind = rng.choice(list(CUES))
        word = name(kind, rng.choice(numbers))
        cue = CUES[kind] if rng.random() < cue_share else rng.choice(PLAIN)
        lines[" ".join([cue, f"[{word}]({kind})" if marked else word, *rng.choices(PLAIN, k=rng.randint(2, 4))])] = 1
    return "\n".join(lines) + "\n"


def write_cue_corpus(folder):
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    (folder / "seed.txt").write_text(sentences(80, KNOWN, 0.8, 0))
    (folder / "pool.txt").write_text(sentences(200, NEW, 1, 1, marked=False))
    (folder / "dev.txt").write_text(sentences(40, NEW, 0, 2))
    (folder / "test.txt").write_text(sentences(40, NEW, 0, 3))
    names = [name(kind, number) for kind in CUES for number in (*KNOWN, *NEW)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CUES.values(), *PLAIN, *names]
    BertTokenizer({word: index for index, word in enumerate(vocabulary)}).save_pretrained(folder / "lm")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    still = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0, "initializer_range": 0.1}
    config = BertConfig(vocab_size=len(vocabulary), max_position_embeddings=40, **sizes, **still)
    BertForMaskedLM(config).save_pretrained(folder / "lm")


def rdaner_flags(folder, output, **changes):
    settings = {
        "data_dir": folder,
        "train_file": "seed.txt",
        "validation_file": "dev.txt",
        "test_file": "test.txt",
        "unlabeled_file": "pool.txt",
        "model_name_or_path": folder / "lm",
        "output_dir": output,
        "mlm_block_size": 32,
        "seed_epochs": 12,
        "round_epochs": 3,
        "seed_repeats": 2,
        "batch_size": 16,
        "learning_rate": 5e-3,
        "head_learning_rate": 1e-2,
        "token_dropout": 0.2,
        "thresholds": 0.6,
        "max_rounds": 1,
    } | changes
    return [word for key, value in settings.items() if value is not None for word in (f"--{key}", *str(value).split())]


def rdaner(folder, output, **changes):
    from hf_fewshot_ner.cli.recipe_flags import parse_arguments
    from hf_fewshot_ner.rdaner.arguments import DataArguments, RdanerArguments
    from hf_fewshot_ner.rdaner.run import run_rdaner
    from hf_fewshot_ner.training.mlm import MlmArguments

    flags = rdaner_flags(folder, output, **changes)
    return run_rdaner(*parse_arguments([DataArguments, MlmArguments, RdanerArguments], flags))
