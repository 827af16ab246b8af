# For rdaner.py: train an encoder as a tagger of Few-NERD inter's training types. few_nerd_inter_tuned.yaml goes on from it.
output_dir: outputs/few_nerd_inter_encoder
train_file: few-nerd/inter/train.txt.gz
# With a GPU, remove this limit.
seed_size: 14000
data_credit: Few-NERD, labelled by Ding et al. 2021 (CC BY-SA 4.0).
license: cc-by-sa-4.0

model_name_or_path: FacebookAI/roberta-base
seed_epochs: 1
batch_size: 24
learning_rate: 5e-5
max_rounds: 0
