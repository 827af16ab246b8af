# Intra-domain, cross-type: the splits share coarse types, and no fine ones.
train_file: few-nerd/inter/train.txt.gz
validation_file: few-nerd/all-types.txt.gz
test_file: few-nerd/inter/test.txt.gz
types_file: few-nerd/types.json
types_key: inter
max_train_sentences: 10000
max_validation_sentences: 1500
data_credit: Few-NERD, labelled by Ding et al. 2021 (CC BY-SA 4.0).

sampler: k_2k
other_entities: exclude
train_shots: [1]
train_query_shots: 2
metric_for_best_model: micro_f1
