"""These download real encoders. Leave them out with `pytest -m "not hub"`."""

import json
import random
import re
import shlex

import pytest
from helpers import ROOT, python, spans
from mixture_corpus import MEMBERS, PLAIN

from hf_fewshot_ner import NerPipeline, evaluate_tagger, export_onnx, fit, read_examples
from hf_fewshot_ner.data.reading import SAMPLE_FILE
from hf_fewshot_ner.models.checkpoint_assembly import STARTERS, STARTERS_FOLDER
from hf_fewshot_ner.runtime import Tagger

pytestmark = pytest.mark.hub

NEWS = """\
[Unilever](organization) invited [Agatha Christie](person) to [Lagos](city) to read from [Curtain](book).
[Gabriel García Márquez](person) wrote [Love in the Time of Cholera](book) in [Mexico City](city).
The [Bank of England](organization) opened an office in [Newcastle upon Tyne](city) on Monday.
[Ludwig van Beethoven](person) spent most of his life in [Vienna](city).
She lent her copy of [The Old Man and the Sea](book) to [Mary Ann Evans](person).
Doctors from the [World Health Organization](organization) flew to [Rio de Janeiro](city).
Few readers finish [War and Peace](book), said [J. K. Rowling](person) in [Edinburgh](city).
[Procter & Gamble](organization) and [General Motors](organization) both raised their prices.
[Harper Lee](person) published [To Kill a Mockingbird](book) while living in [New York](city).
The [International Committee of the Red Cross](organization) is based in [Geneva](city).
"""


@pytest.fixture(scope="module")
def starter():
    return NerPipeline.from_pretrained()


@pytest.fixture(scope="module")
def small():
    return NerPipeline.from_pretrained("starter-small")


@pytest.fixture(scope="module")
def sample():
    return read_examples(SAMPLE_FILE)


def test_the_starters_take_30_mb_at_most_and_name_no_local_path():
    files = [file for name in STARTERS for file in (STARTERS_FOLDER / name).iterdir()]
    assert sum(file.stat().st_size for file in files) <= 30e6
    assert not any(re.search(r'[" ]/\w+/', file.read_text()) for file in files if file.suffix != ".safetensors")


@pytest.mark.parametrize("name", ["starter", "starter-small"])
def test_a_starter_beats_an_untrained_head_even_with_no_labels(name, write):
    starter = NerPipeline.from_pretrained(name)
    bare = NerPipeline.from_pretrained(starter.model.config.encoder_name)
    news = read_examples(write("news.txt", NEWS))
    labels, gold = news[:3], news[3:]
    taggers = starter.adapt(labels), starter.adapt(types=[each.type for each in news[0].entities]), bare.adapt(labels)
    trained, from_names, untrained = (evaluate_tagger(tagger, gold)["f1"] for tagger in taggers)
    assert min(trained, from_names) > max(untrained + 0.1, 0.8)


def test_the_readmes_first_examples_work(starter, cli, write, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    readme = (ROOT / "README.md").read_text()
    write("labels.txt", re.findall(r"<<'END'\n(.*?)END", readme, re.DOTALL)[0])
    text = write("text.txt", re.findall(r'echo "(.+?)"', readme)[0])
    for line in re.findall(r"^hf-fewshot-ner (adapt .+)", readme, re.MULTILINE):
        cli(*shlex.split(line, comments=True), "--thin")
        found = json.loads(cli("tag", "my-tagger", text).out)["entities"]
        assert spans(found) == [("ibuprofen", "Drug"), ("arthritis", "Disease")]
    exec(readme.split("```python\n")[1].split("```")[0], {})
    assert "'word': 'ibuprofen', 'start': 13" in capsys.readouterr().out


def test_an_invoice_is_tagged_line_by_line(starter, write):
    labels = """\
On [3 March 2024](Date), [Northwind Traders Ltd.](Party) paid [$1,200.00](Amount).
[Acme Supplies Inc.](Party) owes [$45.50](Amount) from [18 July 2023](Date).
Total: [$310.00](Amount)
Date: [2 June 2022](Date)
"""
    tagger = starter.adapt(read_examples(write("labels.txt", labels)))
    form = "Date: 12 May 2025\nDue Date: 11 June 2025\n\n$80.00\n$16.00\n$96.00"
    assert [word for word, _ in spans(tagger(form))] == ["12 May 2025", "11 June 2025", "$80.00", "$16.00", "$96.00"]
    parties = spans(tagger("We paid Harbor Tools Ltd.\n\nGreenfield Farms Inc. paid us."))
    assert parties == [("Harbor Tools Ltd.", "Party"), ("Greenfield Farms Inc.", "Party")]


def test_the_multilingual_starter_finds_names_in_other_scripts():
    tagger = NerPipeline.from_pretrained("starter-multilingual").adapt(types=["person", "location"])
    assert spans(tagger("Wczoraj Anna Kowalska pojechała do Krakowa.")) == [
        ("Anna Kowalska", "person"),
        ("Krakowa", "location"),
    ]
    assert ("北京", "location") in spans(tagger("他昨天去了北京。"))


def test_int8_keeps_a_byte_level_taggers_entities(starter, sample, tmp_path):
    tagger = starter.adapt(sample[::6])
    export_onnx(tagger, tmp_path, int8=True)
    exported, original = (evaluate_tagger(each, sample[3::6])["f1"] for each in (Tagger(tmp_path), tagger))
    assert exported > original - 0.04


def test_fine_tuning_at_its_default_rate_learns_what_a_context_cannot(small, write):
    """A type depends on both the kind of the mention and a word far from it, which no sum of the two can tell."""
    rng, lines = random.Random(0), set()
    while len(lines) < 300:
        kind, day = rng.choice(["drug", "city"]), rng.choice(["Yesterday", "Tomorrow"])
        name = "A" if (kind == "drug") == (day == "Yesterday") else "B"
        lines.add(f"{day} {' '.join(rng.choices(PLAIN, k=4))} and [{rng.choice(MEMBERS[kind])}]({name}).")
    labelled = read_examples(write("labels.txt", "\n".join(rng.sample(sorted(lines), 300))))
    stages = fit(labelled[:200], dev=labelled[200:], model=small).model.config.card["training"]["stages"]
    assert stages[2]["stage"] == "fine-tuning" and stages[2]["kept"] and stages[2]["gain"] > 0.05


def test_a_byte_level_tokenizer_keeps_offsets_and_notices_other_scripts(starter, examples, caplog):
    tagger = starter.adapt(examples)
    text = "👩‍💻 Zoë \u200b paid 5.975,74 for paracetamol in a Berlin-based shop in São Paulo."
    assert {("paracetamol", "Drug"), ("São Paulo", "City")} <= set(spans(tagger(text)))
    assert not caplog.messages
    tagger("医生昨天在北京给病人开了阿司匹林来治疗头痛")
    assert "unknown to this encoder" in caplog.text


def test_the_recipe_learns_unseen_types_from_the_sample(tmp_path):
    sizes = ["--max_steps=20", "--num_validation_episodes=5", "--num_test_episodes=20"]
    result = python(ROOT / "recipes" / "meta_train.py", "--output_dir", tmp_path, *sizes)
    before, after = re.findall(r"5shot: before adaptation ([\d.]+), after ([\d.]+)", result.stdout)[0]
    assert float(before) < 25 and float(after) > 60
    assert json.loads((tmp_path / "test_results.json").read_text())["5way_5shot"].keys() == {"f1", "ci95", "micro_f1"}


def test_the_language_model_knows_a_mention_by_its_types_name(starter, examples):
    from hf_fewshot_ner.self_training.retyping import Retyper
    from hf_fewshot_ner.training.mlm import load_language_model

    tagger = starter.adapt(examples)
    retyper = Retyper(load_language_model(tagger.model.config.encoder_name)[0], tagger, tagger.entity_types)
    names = retyper.describe(tagger, examples).names
    guessed = [tagger.entity_types[index] for index in (names - names.mean(0)).argmax(1)]
    right = [
        guess == entity.type
        for guess, entity in zip(guessed, (e for each in examples for e in each.entities), strict=True)
    ]
    assert sum(right) >= 9 and len(right) == 11
