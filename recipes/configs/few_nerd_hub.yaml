# The next step after the bundled sample: Few-NERD's inter split, downloaded from the Hub. It needs no --data_dir.
output_dir: outputs/few_nerd_hub
dataset_name: DFKI-SLT/few-nerd
dataset_config_name: inter
text_column_name: tokens
label_column_name: fine_ner_tags
# Encoding takes most of the time on a CPU. With a GPU, remove these two limits.
max_train_sentences: 10000
max_validation_sentences: 1500
data_credit: Few-NERD, labelled by Ding et al. 2021 (CC BY-SA 4.0).
license: cc-by-sa-4.0

sampler: k_2k
ways: 5
shots: [1, 5]
other_entities: exclude
train_shots: [1]
train_query_shots: 2
num_validation_episodes: 300
num_test_episodes: 1000

model_name_or_path: google-bert/bert-base-cased
freeze_encoder: true
head: per_type
sentence_weight: 1.25
miss_margin: 3.5

# A longer run, or a faster metric, overfits the 36 training types.
max_steps: 300
tasks_per_step: 4
learning_rate: 1e-3
metric_learning_rate: 1e-4
lr_scheduler_type: linear
eval_steps: 100
metric_for_best_model: micro_f1
