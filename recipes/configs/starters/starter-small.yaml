output_dir: outputs/starter-small
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
encoder_layers: [2, 4, 6]
adapter_rank: 48
marks_capitals: true
encoder_learning_rate: 6e-4
hypernym_model: FacebookAI/roberta-base
half_words: 260
max_steps: 1800
