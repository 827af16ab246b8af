"""Meta-train a few-shot tagger (FEWNER, Algorithm 1) or a baseline. With no arguments it runs on the bundled sample."""

import sys

from hf_fewshot_ner.cli.main import main

if __name__ == "__main__":
    main(["meta-train", *sys.argv[1:]])
