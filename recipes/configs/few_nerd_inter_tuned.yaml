# Goes after few_nerd_inter.yaml, to meta-train on the encoder that few_nerd_inter_encoder.yaml has trained.
output_dir: outputs/few_nerd_inter_tuned
model_name_or_path: outputs/few_nerd_inter_encoder
encoder_layers: [4, 8, 10, 12]
max_train_sentences: 5000
