# The RDANER paper's 10% row on BC5CDR. Run with --data_dir; docs/results.md has the folder's layout.
output_dir: outputs/rdaner_bc5cdr
train_file: bc5cdr/train.txt
validation_file: bc5cdr/dev.txt
test_file: bc5cdr/test.txt
seed_size: 485
max_validation_sentences: 900
data_credit: BC5CDR, labelled by Li et al. 2016.

model_name_or_path: google-bert/bert-base-cased
domain_corpus: text/pubmed.txt.gz
mlm_max_tokens: 1600000  # a million words
mlm_dir: outputs/mlm_pubmed
score_base_model: true

seed_epochs: 6
round_epochs: 1
max_rounds: 2
patience: 2
