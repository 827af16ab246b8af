# The second run, on new tasks at lower rates. What ships is the mean of the two runs' weights.
output_dir: outputs/continued/starter
model_name_or_path: outputs/starter
hypernym_model: FacebookAI/roberta-base
data_seed: 1
learning_rate: 4e-4
encoder_learning_rate: 2e-4
max_steps: 2600
