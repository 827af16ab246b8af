"""Two small corpora and a tiny uncased BERT, on which a starter learns to tag from names in seconds."""

import random

MEMBERS = {
    "drug": ["aspirin", "insulin", "ibuprofen", "morphine"],
    "disease": ["asthma", "migraine", "diabetes", "eczema"],
    "city": ["oslo", "lisbon", "paris", "rome"],
    "animal": ["cat", "horse", "otter", "crow"],
}
PLAIN = ["the", "a", "they", "moved", "to", "clinic", "in", "gave", "for", "her", "about", "of"]
MIXTURE = """
health:
  files: [health.txt]
  credit: Ann's notes (CC0)
  types:
    DRUG: drug; medicine | a pill
    DISEASE: disease; illness | a fever
places:
  files: [places.txt]
  weight: 2
"""


def sentences(count, kinds, seed, label=str):
    rng, lines = random.Random(seed), {}
    while len(lines) < count:
        words = rng.choices(PLAIN, k=rng.randint(3, 5))
        for kind in rng.sample(kinds, 2):
            words.insert(rng.randint(0, len(words)), f"[{rng.choice(MEMBERS[kind])}]({label(kind)})")
        lines[" ".join(words)] = None
    return "\n".join(lines) + "\n"


def write_mixture(folder):
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    (folder / "health.txt").write_text(sentences(100, ["drug", "disease", "city"], 0, str.upper))
    (folder / "places.txt").write_text(sentences(100, list(MEMBERS), 1))
    (folder / "test.txt").write_text(sentences(40, list(MEMBERS), 2))
    (folder / "mixture.yaml").write_text(MIXTURE)
    words = [*PLAIN, *MEMBERS, "medicine", "illness", "pill", "fever", *sum(MEMBERS.values(), [])]  # noqa: RUF017
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({word: index for index, word in enumerate(vocabulary)}).save_pretrained(folder / "lm")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    model = BertForMaskedLM(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=48, **sizes))
    model.bert.embeddings.position_embeddings.weight.data *= 0.1
    model.save_pretrained(folder / "lm")


def starter_flags(folder, output, **changes):
    settings = {
        "data_dir": folder,
        "mixture_file": folder / "mixture.yaml",
        "exclude_file": "test.txt",
        "model_name_or_path": folder / "lm",
        "encoder_layers": 2,
        "adapter_rank": 4,
        "marks_capitals": True,
        "half_words": 30,
        "tasks_per_step": 1,
        "max_steps": 150,
        "eval_steps": 150,
        "learning_rate": 5e-3,
        "encoder_learning_rate": 2e-3,
        "lr_scheduler_type": "linear",
        "save_thin": True,
        "output_dir": output,
    } | changes
    return [f"--{name}={value}" for name, value in settings.items() if value is not None]


def train_starter(flags):
    from hf_fewshot_ner.cli.meta_train import parse_run
    from hf_fewshot_ner.training import starter_training

    return starter_training.train_starter(parse_run(flags))
