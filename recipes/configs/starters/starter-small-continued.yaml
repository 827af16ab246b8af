# The second run, on new tasks at lower rates. Its weights are the ones that ship.
output_dir: outputs/continued/starter-small
model_name_or_path: outputs/starter-small
hypernym_model: FacebookAI/roberta-base
half_words: 260
data_seed: 1
learning_rate: 4e-4
encoder_learning_rate: 5e-4
max_steps: 3000
