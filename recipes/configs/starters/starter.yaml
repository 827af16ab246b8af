output_dir: outputs/starter
model_name_or_path: FacebookAI/roberta-base
encoder_layers: [4, 8, 10]
adapter_rank: 48
adapter_layers: [3, 4, 5, 6, 7, 8, 9, 10]
hypernym_model: FacebookAI/roberta-base
max_steps: 2400
