"""Tiny data, tiny models and subprocesses for the tests."""

import os
import random
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
RDANER_CONFIGS = sorted(
    path for pattern in ("rdaner_*", "*_encoder.yaml") for path in (ROOT / "recipes" / "configs").glob(pattern)
)

LABELLED = """\
[Aspirin](Drug) eased the [migraine](Disease) within an hour.
The nurse gave [ibuprofen](Drug) for a [sore throat](Disease).
She takes [insulin](Drug) because of her [diabetes](Disease).
A clinic in [Lisbon](City) treats [asthma](Disease) with [vitamin D](Drug).
They moved from [New York](City) to [Oslo](City) last spring.
Nobody came to the meeting.
"""
TEXTS = [
    "Aspirin eased the migraine within an hour.",
    "The clinic in Oslo gave insulin for her asthma.",
    "They moved to New York because of a sore throat.",
]

FILLERS = ["the", "a", "saw", "with", "near", "and", "then", "we", "they", "found"]
NUM_TOY_TYPES, WORDS_PER_TYPE = 40, 6


def write_toy_corpus(folder):
    """Write sentences, and word vectors with a cluster for each type. Only a support set tells the types apart."""
    rng = random.Random(0)
    vectors = {word: [-2.0] + [rng.gauss(0, 0.5) for _ in range(15)] for word in FILLERS}
    for type_id in range(NUM_TOY_TYPES):
        centre = [2.0] + [rng.gauss(0, 1) for _ in range(15)]
        for index in range(WORDS_PER_TYPE):
            vectors[f"w{type_id}x{index}"] = [value + rng.gauss(0, 0.1) for value in centre]
    lines = []
    for number in range(NUM_TOY_TYPES * 12):
        words = rng.choices(FILLERS, k=rng.randint(3, 5))
        type_id = number % NUM_TOY_TYPES
        words.insert(rng.randint(0, len(words)), f"[w{type_id}x{rng.randrange(WORDS_PER_TYPE)}](T{type_id})")
        lines.append(" ".join(words))
    (folder / "toy.txt").write_text("\n".join(lines))
    (folder / "vectors.txt").write_text("\n".join(" ".join([word, *map(str, row)]) for word, row in vectors.items()))


def toy_flags(folder, output, **changes):
    settings = {
        "data_dir": folder,
        "train_file": "toy.txt",
        "hold_out_types": 6,
        "ways": 4,
        "shots": 1,
        "num_validation_episodes": 10,
        "num_test_episodes": 10,
        "model_name_or_path": "char_gru",
        "word_vectors_file": "vectors.txt",
        "freeze_word_vectors": True,
        "char_embedding_size": 4,
        "num_char_filters": 3,
        "gru_hidden_size": 16,
        "context_size": 32,
        "dropout": 0,
        "head_dropout": 0,
        "max_steps": 4,
        "eval_steps": 2,
        "tasks_per_step": 3,
        "output_dir": output,
    } | changes
    return [f"--{name}={value}" for name, value in settings.items() if value is not None]


def meta_train(flags):
    from hf_fewshot_ner.cli.meta_train import parse_run
    from hf_fewshot_ner.training import meta_training

    return meta_training.meta_train(parse_run(flags))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def python(*arguments, env=None, stdin=None, cwd=None, check=True):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | (env or {}),
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert not check or result.returncode == 0, result.stderr[-3000:]
    return result


def two_processes(*arguments):
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_ip",
        "127.0.0.1",
    ]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    env = {"GLOO_SOCKET_IFNAME": loopback, "ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"}
    return python(*launch, "--main_process_port", free_port(), *arguments, env=env)


def spans(entities):
    return [(entity["word"], entity["entity_group"]) for entity in entities]


def assert_same_entities(actual, expected, tolerance=1e-4):
    """Compare two lists of documents' entities."""
    assert any(expected), "with no entities, the comparison would prove nothing"
    for found, wanted in zip(actual, expected, strict=True):
        assert [entity | {"score": 0} for entity in found] == [entity | {"score": 0} for entity in wanted]
        assert all(abs(left["score"] - right["score"]) <= tolerance for left, right in zip(found, wanted, strict=True))
