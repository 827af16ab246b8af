# Cross-domain, cross-type.
train_file: genia/corpus.conll.gz
validation_file: bionlp13cg/devel.tsv
test_file: bionlp13cg/test.tsv
nested: innermost
data_credit: >-
  GENIA 3.02, labelled by the GENIA Project, University of Tokyo (CC BY 3.0).
  Validated and tested on BioNLP13CG (Pyysalo et al. 2013, CC BY-SA 3.0).

sampler: greedy
other_entities: exclude
train_shots: [1]
train_other_entities: outside
