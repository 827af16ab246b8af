# Cross-domain, intra-type: the seven types that the two domains share. Their other types are tagged O.
train_file: [crossner/science/train.txt, crossner/science/dev.txt, crossner/science/test.txt]
validation_file: crossner/literature/dev.txt
test_file: crossner/literature/test.txt
train_types: &shared [award, country, event, location, misc, organisation, person]
validation_types: *shared
test_types: *shared
data_credit: CrossNER, labelled by Liu et al. 2021 (MIT).

sampler: greedy
other_entities: outside
train_shots: [1]
