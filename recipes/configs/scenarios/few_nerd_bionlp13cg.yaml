# Cross-domain, cross-type, from Wikipedia to cancer genetics.
train_file: few-nerd/inter/train.txt.gz
validation_file: bionlp13cg/devel.tsv
test_file: bionlp13cg/test.tsv
max_train_sentences: 10000
data_credit: >-
  Few-NERD, labelled by Ding et al. 2021 (CC BY-SA 4.0).
  Validated and tested on BioNLP13CG (Pyysalo et al. 2013, CC BY-SA 3.0).

sampler: greedy
other_entities: exclude
train_shots: [1]
