"""Meta-train a few-shot tagger (FEWNER, Algorithm 1) or a baseline. With no arguments it runs on the bundled sample."""

import sys

from hf_fewshot_ner.cli.messages import user_messages
from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.data.segments import printable
from hf_fewshot_ner.training.meta_training import meta_train
from hf_fewshot_ner.training.starter_training import train_starter
from hf_fewshot_ner.training.summary import describe


def main() -> None:
    with user_messages():
        settings = parse_run(sys.argv[1:], __doc__)
        if settings.mixture.mixture_file:
            train_starter(settings)
            return
        result = meta_train(settings)
        if result.is_main_process:
            print(printable(describe(result, settings.run.output_dir)))


if __name__ == "__main__":
    main()
