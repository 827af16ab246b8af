# Goes after few_nerd_inter.yaml, to fit the head of starters/few-nerd-inter.yaml to the benchmark's episodes.
output_dir: outputs/few_nerd_inter_adapter
model_name_or_path: outputs/starter-few-nerd-inter
head: named
save_thin: true
max_train_sentences: 3000
num_validation_episodes: 100

# The head has only to learn that fewer words are `O` here. A longer run overfits the training types.
miss_margin: 8
max_steps: 20
eval_steps: 20
learning_rate: 5e-4
metric_learning_rate: 1e-6
