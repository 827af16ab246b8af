import itertools

import pytest
import torch
from torch.testing import assert_close

from hf_fewshot_ner.models import crf
from hf_fewshot_ner.models.crf_decoding import decode
from hf_fewshot_ner.models.text_tags import tag_names, tags_to_spans

TAGS = tag_names(["0", "1"])
MASKS = torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 1, 1], [0, 0, 1, 0]]).bool()


def problem(scale, words=4, sentences=4):
    torch.manual_seed(1)
    free = crf.Transitions(*(torch.randn(shape, dtype=torch.float64) for shape in [(5,), (5, 5), (5,)]))
    return scale * torch.randn(sentences, words, 5, dtype=torch.float64), free


def enumerate_paths(emissions, free):
    """Return every valid path and its score. Validity comes from the tags' names, not from the code under test."""
    paths, scores = [], []
    for path in itertools.product(range(len(TAGS)), repeat=len(emissions)):
        names = ["O", *(TAGS[tag] for tag in path)]
        if all(name[0] != "I" or name[1:] == before[1:] for before, name in itertools.pairwise(names)):
            moves = sum(free.between[before, tag] for before, tag in itertools.pairwise(path))
            paths.append(path)
            scores.append(free.start[path[0]] + moves + free.end[path[-1]] + emissions[range(len(path)), path].sum())
    return torch.tensor(paths), torch.stack(scores)


@pytest.mark.parametrize("scale", [1, 30, 3000])
def test_partition_marginals_and_best_path_equal_brute_force(scale):
    emissions, free = problem(scale)
    arguments = emissions, MASKS, crf.constrain(free)
    partition, marginals, best = crf.log_partition(*arguments), crf.marginals(*arguments), crf.viterbi(*arguments)
    for row, mask in enumerate(MASKS):
        paths, scores = enumerate_paths(emissions[row, mask], free)
        assert_close(partition[row], scores.logsumexp(0))
        expected = (torch.nn.functional.one_hot(paths, 5) * scores.softmax(0)[:, None, None]).sum(0)
        assert_close(marginals[row, mask], expected)
        assert best[row, mask].tolist() == paths[scores.argmax()].tolist()
        assert (best[row, ~mask] == -100).all() and not marginals[row, ~mask].any()


@pytest.mark.parametrize("scale", [1, 3000])
@pytest.mark.parametrize("kind", ["full", "unknown", "sets"])
def test_loss_and_its_gradient_sum_over_what_labels_leave_open(scale, kind):
    emissions, free = problem(scale)
    inputs = [tensor.requires_grad_() for tensor in (emissions, *free)]
    labels = torch.tensor([[1, 2, 0, 3], [3, 4, -100, -100], [1, 0, 2, 0], [0, 0, 3, 0]])
    if kind != "full":
        labels[0, 1] = labels[1, 0] = -100
    allowed = (labels[..., None] == torch.arange(5)) | (labels[..., None] < 0)
    if kind == "sets":
        allowed[0, 2, 3] = allowed[2, 3, 2] = True
    loss = crf.negative_log_likelihood(emissions, allowed if kind == "sets" else labels, MASKS, crf.constrain(free))
    expected = []
    for row, mask in enumerate(MASKS):
        paths, scores = enumerate_paths(emissions[row, mask], free)
        fits = allowed[row, mask][range(paths.shape[1]), paths].all(1)
        expected.append(scores.logsumexp(0) - scores[fits].logsumexp(0))
    assert_close(loss, torch.stack(expected))
    assert_close(torch.autograd.grad(loss.sum(), inputs), torch.autograd.grad(sum(expected), inputs))


@pytest.mark.parametrize("scale", [1, 400])
def test_loss_is_twice_differentiable(scale):
    emissions, free = problem(scale, words=10, sentences=1)
    labels = torch.tensor([[1, 2, 0, -100, 3, 4, 0, 0, 1, 0]])

    def loss(emissions, between):
        transitions = crf.constrain(free._replace(between=between))
        return crf.negative_log_likelihood(emissions, labels, torch.ones(1, 10), transitions)

    assert torch.autograd.gradgradcheck(
        loss, (emissions.requires_grad_(), free.between.requires_grad_()), fast_mode=True
    )


def test_span_score_is_the_probability_of_exactly_that_span():
    emissions, free = problem(2, words=5, sentences=6)
    checked = 0
    for chain, found in zip(emissions, decode(list(emissions.numpy()), crf.constrain(free).numpy()), strict=True):
        paths, scores = enumerate_paths(chain, free)
        for start, end, type_id, score in found:
            has_span = [(start, end, str(type_id)) in tags_to_spans([TAGS[tag] for tag in path]) for path in paths]
            assert score == pytest.approx(float(scores.softmax(0)[has_span].sum()))
            checked += 1
    assert checked > 5


@pytest.mark.parametrize("scale", [3, 60, 1e4])
def test_5000_words_equal_a_plain_recursion(scale):
    emissions, free = problem(scale, words=5000, sentences=1)
    transitions, mask = crf.constrain(free), torch.ones(1, 5000).bool()
    total = best = transitions.start + emissions[0, 0]
    for step in emissions[0, 1:]:
        total = (total[:, None] + transitions.between).logsumexp(0) + step
        best = (best[:, None] + transitions.between).amax(0) + step
    total, best = (total + transitions.end).logsumexp(0), (best + transitions.end).max()
    assert_close(crf.log_partition(emissions, mask, transitions)[0], total, rtol=1e-12, atol=0)
    path = crf.viterbi(emissions.float(), mask, transitions)
    assert_close(crf.negative_log_likelihood(emissions, path, mask, transitions)[0], total - best, rtol=0, atol=1e-3)
    # Decoding takes a long chain in pieces, and must still give the whole chain's spans.
    found = [
        (start, end, str(type_id)) for start, end, type_id, _ in decode([emissions[0].numpy()], transitions.numpy())[0]
    ]
    assert found == tags_to_spans([TAGS[tag] for tag in path[0]])


def test_an_entity_longer_than_a_piece_stays_whole():
    emissions = torch.zeros(1500, 5)
    emissions[:, [2, 4]] = 5.0
    emissions[0, 3] = 9.0  # only the first word tells which type all the others are
    transitions = crf.constrain(crf.Transitions(torch.zeros(5), torch.zeros(5, 5), torch.zeros(5)))
    assert [span[:3] for span in decode([emissions.numpy()], transitions.numpy())[0]] == [(0, 1500, 1)]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_emissions_are_summed_in_full_precision(dtype):
    emissions, free = problem(20, words=300)
    arguments = torch.ones(4, 300), crf.constrain(free)
    with torch.autocast("cpu", dtype):
        partition = crf.log_partition(emissions.to(dtype), *arguments)
    assert_close(partition, crf.log_partition(emissions.to(dtype).double(), *arguments))
