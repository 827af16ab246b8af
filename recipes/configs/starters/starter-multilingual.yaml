output_dir: outputs/starter-multilingual
mixture_file: [english.yaml, multilingual.yaml]
# As a bare encoder it was 5 points above XLM-R on the dev samples, and 19 on Chinese.
model_name_or_path: google-bert/bert-base-multilingual-cased
encoder_layers: [4, 8, 10]
adapter_rank: 32
adapter_layers: [3, 4, 5, 6, 7, 8, 9, 10]
hypernym_model: FacebookAI/roberta-base
half_words: 180
max_steps: 900
