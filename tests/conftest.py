import string
from types import SimpleNamespace

import pytest
from cue_corpus import write_cue_corpus
from helpers import LABELLED, meta_train, toy_flags, write_toy_corpus
from hypothesis import settings
from mixture_corpus import starter_flags, train_starter, write_mixture

from hf_fewshot_ner import read_examples

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def labels_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.txt"
    path.write_text(LABELLED)
    return path


@pytest.fixture(scope="session")
def examples(labels_file):
    return read_examples(labels_file)


@pytest.fixture(scope="session")
def encoder_dir(tmp_path_factory, examples):
    """A random BERT with few positions, so that ordinary sentences need windows."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = sorted({word for example in examples for word in example.word_strings})
    letters = [prefix + letter for letter in string.ascii_letters + string.digits for prefix in ("", "##")]
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *string.punctuation])
    tokenizer = BertTokenizer({word: index for index, word in enumerate(vocabulary)}, do_lower_case=False)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=48, **sizes))
    model.embeddings.position_embeddings.weight.data *= 0.1  # so that a word looks alike wherever it stands
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def base(encoder_dir):
    from hf_fewshot_ner import NerPipeline

    return NerPipeline.from_pretrained(encoder_dir, device="cpu")


@pytest.fixture(scope="session")
def tagger(base, examples):
    return base.adapt(examples)


@pytest.fixture(scope="session")
def tagger_dir(tmp_path_factory, tagger):
    folder = tmp_path_factory.mktemp("tagger")
    tagger.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def toy_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    write_toy_corpus(folder)
    return folder


@pytest.fixture(scope="session")
def cue_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cues")
    write_cue_corpus(folder)
    return folder


@pytest.fixture(scope="session")
def gru_tagger(tmp_path_factory, toy_dir, examples):
    from hf_fewshot_ner import NerPipeline

    folder = tmp_path_factory.mktemp("gru")
    meta_train(
        toy_flags(toy_dir, folder, num_gru_layers=2, num_char_filters=12, head="per_type", context_prior_variance=50)
    )
    return NerPipeline.from_pretrained(folder, device="cpu").adapt(examples)


@pytest.fixture(scope="session")
def mixture_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixture")
    write_mixture(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_starter_dir(tmp_path_factory, mixture_dir):
    folder = tmp_path_factory.mktemp("starters") / "starter"
    train_starter(starter_flags(mixture_dir, folder))
    return folder


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def cli(capsys):
    from hf_fewshot_ner.cli.main import main

    def run(*arguments, code=0):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as error:
            status = error.code
        out, err = capsys.readouterr()
        assert status == code, err
        return SimpleNamespace(out=out, err=err)

    return run
