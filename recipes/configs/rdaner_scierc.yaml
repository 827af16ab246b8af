# The RDANER paper's 10% row on SciERC. Run with --data_dir; docs/results.md has the folder's layout.
output_dir: outputs/rdaner_scierc
train_file: scierc/train.txt
validation_file: scierc/dev.txt
test_file: scierc/test.txt
seed_size: 189
data_credit: SciERC, labelled by Luan et al. 2018.

model_name_or_path: google-bert/bert-base-cased
domain_corpus: text/computer-science.txt.gz
mlm_max_tokens: 1400000  # a million words
mlm_dir: outputs/mlm_computer_science
score_base_model: true

seed_epochs: 10
round_epochs: 1
max_rounds: 3
patience: 2
