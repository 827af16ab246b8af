"""Adapt a language model to a domain, and bootstrap a tagger (RDANER). With no arguments it runs on the sample."""

import sys

from hf_fewshot_ner.cli.main import main

if __name__ == "__main__":
    main(["rdaner", *sys.argv[1:]])
