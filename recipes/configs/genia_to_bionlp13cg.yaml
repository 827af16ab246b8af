# The FEWNER paper's model, across domains and types. Run with --data_dir; docs/results.md has the folder's layout.
output_dir: outputs/genia_to_bionlp13cg
train_file: genia/corpus.conll.gz
validation_file: bionlp13cg/devel.tsv
test_file: bionlp13cg/test.tsv
nested: innermost
data_credit: >-
  GENIA 3.02, labelled by the GENIA Project, University of Tokyo (CC BY 3.0).
  Validated and tested on BioNLP13CG (Pyysalo et al. 2013, CC BY-SA 3.0).

sampler: greedy
ways: 5
shots: [1, 5]
other_entities: exclude
train_shots: [1]
train_other_entities: outside
num_validation_episodes: 200
num_test_episodes: 1000

model_name_or_path: char_gru
head: film
word_vectors_file: glove/glove.100d.subset.txt.gz
# The paper fine-tunes the vectors and uses a dropout of 0.3, which needs a far longer run.
freeze_word_vectors: true
dropout: 0.1
head_dropout: 0.0
context_size: 256
inner_learning_rate: 0.1
train_inner_steps: 2
eval_inner_steps: 8

max_steps: 3000
tasks_per_step: 8
learning_rate: 8e-4
eval_steps: 500
