import json
from dataclasses import replace

import pytest
from helpers import spans
from mixture_corpus import MEMBERS, sentences

from hf_fewshot_ner import Example, NerPipeline, distill, evaluate_tagger, read_examples

# Two kinds under one type, and names that say the opposite: only the teacher can tell the student.
SWAPPED = {"drug": "city", "city": "drug", "animal": "drug", "disease": "disease"}


@pytest.fixture(scope="module")
def starter(tiny_starter_dir):
    return NerPipeline.from_pretrained(tiny_starter_dir, device="cpu")


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    path = tmp_path_factory.mktemp("swapped") / "labels.txt"
    path.write_text(sentences(140, list(MEMBERS), 7, SWAPPED.get))
    return read_examples(path)


@pytest.fixture(scope="module")
def teacher(starter, labelled):
    return starter.adapt(labelled[:30], types={"Order": {"pattern": r"ZX-\d+", "only": True}})


def test_soft_labels_alone_teach_the_student_and_the_rules_go_along(starter, teacher, labelled, monkeypatch):
    from hf_fewshot_ner.workflows import distilling

    def misled(base, teacher, sentences):
        return base.adapt(types=teacher.entity_types)

    monkeypatch.setattr(distilling, "_first_student", misled)
    monkeypatch.setattr(distilling, "_ADAPTER_TUNING", replace(distilling._ADAPTER_TUNING, head_learning_rate=0.02))
    student = distill(teacher, [example.text for example in labelled[30:100]], student=starter)
    assert evaluate_tagger(misled(starter, teacher, []), labelled[100:])["f1"] < 0.5
    assert evaluate_tagger(student, labelled[100:])["f1"] > 0.9
    assert student.model.config.card["training"]["agreement"] > 0.9
    assert ("ZX-12", "Order") in spans(student("the clinic of ZX-12"))


def test_the_command_learns_the_users_labels_and_reports(cli, write, teacher, labelled, tiny_starter_dir, tmp_path):
    teacher.save_pretrained(tmp_path / "teacher")
    text = write("raw.txt", "\n".join(example.text for example in labelled[30:90]))
    labels = write(
        "labels.txt", "".join(f"they gave the [clinic](disease) {word}\n" for word in ("for", "of", "in", "to"))
    )
    arguments = tmp_path / "teacher", labels, "--unlabeled", text, "--student", tiny_starter_dir
    report = json.loads(cli("distill", *arguments, "--output", tmp_path / "student", "--json").out)
    assert [row[0] for row in report["rows"]] == ["teacher", "student"] and report["agreement"] > 0.5
    assert not teacher("they gave the clinic for")
    assert spans(NerPipeline.from_pretrained(tmp_path / "student")("they gave the clinic for")) == [
        ("clinic", "disease")
    ]
    assert "this is the teacher" in cli("distill", *arguments, "--output", tmp_path / "teacher", code=1).err


def test_what_cannot_work_is_refused_before_any_training(starter, teacher):
    with pytest.raises(ValueError, match="at least 50 sentences"):
        distill(teacher, ["one text"], student=starter)
    with pytest.raises(ValueError, match="teacher lacks: 'Person'"):
        distill(teacher, [], [Example.from_text("Ann", [(0, 3, "Person")])], student=starter)
