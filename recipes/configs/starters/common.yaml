# What the three starters share. Give it first, and then one starter's own config.
mixture_file: english.yaml
# Sentences that occur in the files which the starters are measured on.
exclude_file:
  - crossner/ai/dev.txt
  - crossner/ai/test.txt
  - crossner/literature/dev.txt
  - crossner/literature/test.txt
  - crossner/science/dev.txt
  - crossner/science/test.txt
  - scierc/dev.txt
  - scierc/test.txt
  - bc5cdr/dev.txt
  - bc5cdr/test.txt
  - ncbi-disease/dev.txt
  - ncbi-disease/test.txt
  - domains/unseen/ae110k/test.jsonl.gz
  - domains/unseen/cluener/dev.jsonl.gz
  - domains/unseen/genia_nested/dev.jsonl.gz
  - domains/unseen/genia_nested/test.jsonl.gz
  - domains/unseen/germeval14/dev.jsonl.gz
  - domains/unseen/germeval14/test.jsonl.gz
  - domains/unseen/matscholar/dev.jsonl.gz
  - domains/unseen/matscholar/test.jsonl.gz
  - domains/unseen/mit_restaurant/test.jsonl.gz
  - domains/unseen/wikineural_es/test.jsonl.gz
  - domains/unseen/wikineural_pl/test.jsonl.gz
data_credit: >-
  The labels are the work of the people credited below, and the types' names and descriptions are model-written.
  These weights are shared under CC BY-SA 4.0.
license: cc-by-sa-4.0
save_thin: true

miss_margin: 1.0
tasks_per_step: 1
learning_rate: 6e-4
lr_scheduler_type: linear
warmup_steps: 50
weight_decay: 0
max_grad_norm: 1
eval_steps: 200
