# The RDANER paper's 10% row on NCBI-disease. Run with --data_dir; docs/results.md has the folder's layout.
output_dir: outputs/rdaner_ncbi
train_file: ncbi-disease/train.txt
validation_file: ncbi-disease/dev.txt
test_file: ncbi-disease/test.txt
seed_size: 626
max_validation_sentences: 900
data_credit: NCBI-disease, labelled by Doğan et al. 2014.

model_name_or_path: google-bert/bert-base-cased
domain_corpus: text/pubmed.txt.gz
mlm_max_tokens: 1600000  # a million words
mlm_dir: outputs/mlm_pubmed
score_base_model: true

seed_epochs: 6
round_epochs: 1
max_rounds: 2
patience: 2
