"""For `python -m hf_fewshot_ner`, and `accelerate launch -m hf_fewshot_ner`."""

from .cli.main import main

main()
