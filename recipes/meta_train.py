"""Meta-train a few-shot tagger (FEWNER, Algorithm 1) or a baseline. With no arguments it runs on the bundled sample."""

import sys

from hf_fewshot_ner.baselines.registry import parse_run
from hf_fewshot_ner.cli.messages import printable, user_messages
from hf_fewshot_ner.training.meta_training import meta_train
from hf_fewshot_ner.training.summary import describe


def main() -> None:
    with user_messages():
        data, model, run, method_arguments, method = parse_run(sys.argv[1:], __doc__)
        result = meta_train(data, model, run, method_arguments, method)
        if result.is_main_process:
            print(printable(describe(result, run.output_dir)))


if __name__ == "__main__":
    main()
