"""What the recipe prints at the end."""

from ..models.pipeline_ner import NerPipeline
from .meta_training import MetaTrainingResult


def describe(result: MetaTrainingResult, output_dir: str) -> str:
    settings = result.builder.settings
    lines = []
    if result.scores:
        sampler = next(iter(result.builder.samplers("test").values()))
        unseen = "unseen " * set(sampler.types).isdisjoint(result.builder.train_sampler.types)
        lines.append(
            f"F1 on {settings.num_test_episodes} test episodes of {unseen}types ({settings.sampler} sampler, "
            f"`{settings.other_entities}`):"
        )
        for name, score in result.scores.items():
            line = f"{100 * score['f1']:.1f} ± {100 * score['ci95']:.1f} (micro {100 * score['micro_f1']:.1f})"
            if before := result.scores_before_adaptation.get(name):
                line = f"before adaptation {100 * before['f1']:.1f}, after {line}"
            lines.append(f"  {name}: {line}")
        if result.method.makes_checkpoint:
            lines += _tag_a_sentence(result)
    if not result.method.makes_checkpoint:
        return "\n".join([*lines, f"The scores and the trained weights are in {output_dir}."])
    return "\n".join([*lines, f"The checkpoint is in {output_dir}."])


def _tag_a_sentence(result: MetaTrainingResult) -> list[str]:
    samplers = result.builder.samplers("test")
    episode = samplers[max(samplers)][0]
    tagger = NerPipeline(result.model, result.tokenizer, device=result.model.device).adapt(episode.support)
    text = max(episode.query, key=lambda example: len(example.entities)).text
    entities = [f"  {entity['word']}: {entity['entity_group']} ({entity['score']:.2f})" for entity in tagger(text)]
    return [
        f"Adapted to {', '.join(episode.types)} on {len(episode.support)} sentences, it tags a new one:",
        f"  {text}",
        *(entities or ["  (no entities)"]),
    ]
