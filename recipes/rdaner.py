"""Adapt a language model to a domain, and bootstrap a tagger (RDANER). With no arguments it runs on the sample."""

import sys

from hf_fewshot_ner.cli.messages import user_messages
from hf_fewshot_ner.cli.recipe_flags import parse_arguments
from hf_fewshot_ner.data.segments import printable
from hf_fewshot_ner.rdaner.arguments import DataArguments, RdanerArguments
from hf_fewshot_ner.rdaner.run import run_rdaner
from hf_fewshot_ner.training.mlm import MlmArguments
from hf_fewshot_ner.training.processes import process_group


def main() -> None:
    with user_messages(), process_group():
        result = run_rdaner(*parse_arguments([DataArguments, MlmArguments, RdanerArguments], sys.argv[1:], __doc__))
        if result.is_main_process:
            print(printable(result.describe()))


if __name__ == "__main__":
    main()
