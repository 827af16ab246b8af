"""Choose a starter for a task: by its script, and then by cross-validation on its labels."""

import logging
from collections.abc import Callable, Sequence

import regex

from ..evaluation.cross_validation import cross_validate, split_folds
from ..models.pipeline_ner import NerPipeline
from ..models.text_task import Task

logger = logging.getLogger(__name__)

AUTO = "auto"

_MOST_FOREIGN_SHARE = 0.2
_FEWEST_MENTIONS = 10
# Another starter must beat the default by this much F1, or the choice would follow the noise of a few labels.
_MARGIN = 0.02
_MOST_SENTENCES = 150
_ENGLISH_WORDS = frozenset(
    ["the", "of", "and", "to", "is", "was", "for", "with", "that", "on", "by", "from", "at", "it"]
)
_FEWEST_WORDS_TO_TELL = 60
_LEAST_ENGLISH_SHARE = 0.03


def choose_starter(task: Task, load: Callable[[str], NerPipeline], texts: Sequence[str] = ()) -> NerPipeline:
    """Return the starter that suits the task, and log why.

    Args:
        load: Loads a starter by its name.
        texts: Unlabelled text of the task, if there is any.
    """
    text = " ".join([*(sentence.text for sentence in task.sentences), *texts]) or " ".join(task.types)
    foreign_share = _non_latin_share(text)
    if foreign_share > _MOST_FOREIGN_SHARE:
        logger.info("Chose starter-multilingual: %.0f%% of the letters are not Latin.", 100 * foreign_share)
        return load("starter-multilingual")
    default = "starter-multilingual" if _lacks_english_words(text) else "starter"
    if sum(task.mentions.values()) < _FEWEST_MENTIONS or not split_folds(task.sentences, 2):
        language = "may be English" if default == "starter" else "does not look English"
        logger.info("Chose %s: the text %s, and the labels are too few to compare the starters on.", default, language)
        return load(default)

    stride = len(task.sentences) // _MOST_SENTENCES + 1
    starters = {name: load(name) for name in ("starter", "starter-multilingual", "starter-small")}
    scores = {}
    for name, starter in starters.items():
        sentences = task.sentences[::stride]
        scores[name] = cross_validate(
            starter, sentences, types=task.types_for(sentences, reads_names=starter.model.head.reads_names)
        )["f1"]
    best = max(scores, key=lambda name: scores[name] + _MARGIN * (name == default))
    shown = ", ".join(f"{name} {100 * score:.1f}" for name, score in scores.items())
    reason = "none is clearly better" if scores[best] < max(scores.values()) else "it is the best"
    logger.info("Chose %s: %s by cross-validated F1 on the labels (%s).", best, reason, shown)
    return starters[best]


def _non_latin_share(text: str) -> float:
    letters = len(regex.findall(r"\p{L}", text))
    return 1 - len(regex.findall(r"\p{Latin}", text)) / letters if letters else 0.0


def _lacks_english_words(text: str) -> bool:
    """Product titles lack them too, so it also takes a letter that English does not have."""
    words = regex.findall(r"\p{L}+", text.lower())
    if len(words) < _FEWEST_WORDS_TO_TELL or all(map(str.isascii, words)):
        return False
    return sum(word in _ENGLISH_WORDS for word in words) < _LEAST_ENGLISH_SHARE * len(words)
