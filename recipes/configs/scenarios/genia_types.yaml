# Intra-domain, cross-type: GENIA's 36 types, split 18 / 8 / 10.
train_file: genia/corpus.conll.gz
types_file: genia/types.json
nested: innermost
data_credit: GENIA 3.02, labelled by the GENIA Project, University of Tokyo (CC BY 3.0).

sampler: greedy
# With exclude, nine of the ten test types have enough sentences at 1 shot, and seven at 5.
other_entities: outside
train_shots: [1]
