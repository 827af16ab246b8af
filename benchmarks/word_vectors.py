"""Write a vector for each of GENIA's words, in GloVe's text format. A sentence encoder reads every word on its own."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from hf_fewshot_ner import read_examples
from hf_fewshot_ner.models.checkpoint_atomic import atomic_file

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SIZE = 300  # as in the FEWNER paper
_GLOVE_SPREAD = 0.4
_BATCH_SIZE = 128


@torch.no_grad()
def embed(words: Sequence[str], encoder_name: str) -> Tensor:
    """Return [words, width]: the mean of each word's last states, at unit length."""
    tokenizer = AutoTokenizer.from_pretrained(encoder_name)
    encoder = AutoModel.from_pretrained(encoder_name)
    sums = []
    for start in range(0, len(words), _BATCH_SIZE):
        batch = tokenizer(words[start : start + _BATCH_SIZE], padding=True, return_tensors="pt")
        states = encoder(**batch).last_hidden_state
        sums.append((states * batch["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(sums))


def principal_components(vectors: Tensor, size: int) -> Tensor:
    centred = vectors - vectors.mean(0)
    axes = torch.linalg.svd(centred, full_matrices=False).Vh[:size]
    return centred @ axes.T


def write_vectors(words: Sequence[str], encoder_name: str, size: int, path: Path) -> None:
    vectors = principal_components(embed(words, encoder_name), size)
    vectors *= _GLOVE_SPREAD / vectors.std()
    with atomic_file(path) as file:
        for word, vector in zip(words, vectors.tolist(), strict=True):
            print(word, *(f"{value:.4f}" for value in vector), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    data_dir = parser.parse_args().data_dir
    examples = read_examples(data_dir / "genia/corpus.conll.gz")
    words = {word.lower() for example in examples for word in example.word_strings}
    by_length = sorted(words, key=lambda word: (len(word), word))  # so that a batch has little padding
    write_vectors(by_length, ENCODER, _SIZE, data_dir / "vectors/genia.300d.txt")


if __name__ == "__main__":
    main()
