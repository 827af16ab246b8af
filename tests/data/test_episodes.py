import random
from collections import Counter

import datasets
import pytest

from hf_fewshot_ner import EpisodeBuilder, Example, InputError
from hf_fewshot_ner.data.episodes.sampler import EpisodeSampler
from hf_fewshot_ner.data.formats import conll

TYPES = [f"T{index}" for index in range(9)]
SMALL = {"ways": 2, "shots": 1, "num_train_episodes": 4, "num_validation_episodes": 2, "num_test_episodes": 3}


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    tags = [[f"B-{name}" for name in rng.choices(TYPES, k=rng.randint(1, 3))] for _ in range(600)]
    return [
        Example.from_words([f"s{index}", *(tag[2:].lower() for tag in row)], ["O", *row])
        for index, row in enumerate(tags)
    ]


def mentions(sentences):
    return Counter(entity.type for sentence in sentences for entity in sentence.entities)


@pytest.mark.parametrize("other_entities", ["exclude", "outside"])
@pytest.mark.parametrize("sampler", ["greedy", "k_2k"])
def test_episodes_keep_their_samplers_rules(corpus, sampler, other_entities):
    episodes = EpisodeSampler(corpus * 2, ways=3, shots=[2], sampler=sampler, other_entities=other_entities)
    hidden = 0
    for episode in map(episodes.__getitem__, range(60)):
        assert not {each.text for each in episode.support} & {each.text for each in episode.query}
        for part in (episode.support, episode.query):
            counts = mentions(part)
            assert set(counts) == set(episode.types) and len(counts) == 3 and min(counts.values()) >= 2
            if sampler == "k_2k":
                assert max(counts.values()) <= 4
            else:
                assert all(any(counts[name] - own < 2 for name, own in mentions([each]).items()) for each in part)
            hidden += sum(len(each.words) - 1 - len(each.entities) for each in part)
    assert bool(hidden) == (other_entities == "outside")


def test_episodes_depend_on_the_seed_and_the_data_alone(corpus):
    first, second = EpisodeSampler(corpus, seed=1), EpisodeSampler(list(corpus), seed=1)
    assert [first[index] for index in range(5)] == [second[index] for index in reversed(range(5))][::-1]
    assert first[0] != EpisodeSampler(corpus, seed=2)[0]
    assert any(list(first[index].types) != sorted(first[index].types) for index in range(5))


def test_an_impossible_request_fails_at_once_and_names_the_types(corpus):
    rare = Example.from_words(["x"], ["B-Rare"])
    with pytest.raises(InputError, match=r"fall short: Rare \(1\)"):
        EpisodeSampler([*corpus, rare], ways=10)


def test_a_split_by_type_never_teaches_held_out_types(corpus, write, tmp_path):
    path = write("corpus.conll", "".join(conll.write(corpus)))
    builder = EpisodeBuilder(train_file=path, hold_out_types=2, other_entities="outside", cache_dir=tmp_path, **SMALL)
    train, validation, test = builder.splits.values()
    assert sorted(train.types + validation.types + test.types) == TYPES
    assert not {each.text for each in train.sentences} & {each.text for each in validation.sentences + test.sentences}
    held_out = {name.lower() for name in validation.types + test.types}
    sentences = [each for index in range(300) for each in builder.train_sampler[index].support]
    assert any(each.unlabelled for each in sentences)
    for each in sentences:
        assert each.unlabelled == tuple(word for word in each.words if each.text[slice(*word)] in held_out)


def test_the_builder_prepares_streams_and_notices_edits(corpus, write, tmp_path):
    def build(sentences):
        builder = EpisodeBuilder(
            train_file=write("corpus.conll", "".join(conll.write(sentences))), cache_dir=tmp_path, **SMALL
        )
        builder.download_and_prepare()
        return builder

    builder = build(corpus)
    stored = builder.as_dataset()
    assert {name: len(split) for name, split in stored.items()} == {"train": 4, "validation": 2, "test": 3}
    assert list(builder.as_streaming_dataset("train")) == list(stored["train"])
    assert [record["text"] for record in stored["test"][0]["query"]] == [
        each.text for each in builder.samplers("test")[1][0].query
    ]
    assert list(build(corpus[:300]).as_dataset("test")) != list(stored["test"])


def test_a_split_by_domain_and_type_with_mapped_columns(corpus, tmp_path):
    rows = [{"w": each.word_strings, "t": each.tags(), "field": "ab"[index % 2]} for index, each in enumerate(corpus)]
    columns = {"text_column_name": "w", "label_column_name": "t", "domain_column_name": "field"}
    builder = EpisodeBuilder(
        datasets.Dataset.from_list(rows), test_domains="b", test_types=TYPES[:3], cache_dir=tmp_path, **columns, **SMALL
    )
    parities = {
        name: {int(each.word_strings[0][1:]) % 2 for each in split.sentences} for name, split in builder.splits.items()
    }
    assert parities == {"train": {0}, "validation": {1}, "test": {1}}
    assert (builder.splits["train"].types, builder.splits["test"].types) == (TYPES[3:], TYPES[:3])
    assert builder.splits["validation"].types == TYPES[3:]


def test_the_bundled_sample_gives_episodes_of_unseen_types(tmp_path):
    builder = EpisodeBuilder(cache_dir=tmp_path)
    types = [name for split in builder.splits.values() for name in split.types]
    assert len(types) == len(set(types)) >= 20
    assert min(mentions(builder.samplers("test")[5][0].support).values()) >= 5
