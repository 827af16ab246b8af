# The checkpoint that comes with the package. `make starter DATA_DIR=...` runs this and copies the result there.
output_dir: outputs/starter
train_file: few-nerd/all-types.txt.gz
max_train_sentences: 6000
data_credit: >-
  Few-NERD: Wikipedia sentences with 66 entity types, labelled by Ding et al. 2021 (CC BY-SA 4.0).
  These weights are shared under the same licence.
license: cc-by-sa-4.0

# Users label some types and leave the rest as plain words, so training does too.
other_entities: outside
ways: 10
shots: [1, 2, 3, 5]
train_query_shots: 2
# It keeps its last weights, and is scored on other fields by benchmarks/adaptation.py.
num_validation_episodes: 0
num_test_episodes: 0

model_name_or_path: FacebookAI/roberta-base
freeze_encoder: true
encoder_layers: [4, 8, 10]
head: per_type
miss_margin: 1.5
save_thin: true

max_steps: 400
tasks_per_step: 2
learning_rate: 1e-3
weight_decay: 0
lr_scheduler_type: linear
eval_steps: 100
