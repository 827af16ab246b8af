# The grid of comparison.py. A cell's flags are its scenario's config, then the table's, the encoder's and the row's.
#
# Candidates are chosen on each scenario's dev episodes: `training` after short runs, and `testing` after the full one.
# The budgets suit a CPU. With a GPU, pass more, such as --max_steps 20000.

encoders:
  char_gru: >-
    --model_name_or_path char_gru --word_vectors_file glove/glove.100d.subset.txt.gz --freeze_word_vectors
    --dropout 0.1 --head_dropout 0
  paper_char_gru: >-
    --model_name_or_path char_gru --word_vectors_file glove/glove.100d.subset.txt.gz --dropout 0.3 --head_dropout 0
  covered_char_gru: >-  # word_vectors.py writes its vectors
    --model_name_or_path char_gru --word_vectors_file vectors/genia.300d.txt --freeze_word_vectors
    --dropout 0.5 --head_dropout 0
  bert: --model_name_or_path google-bert/bert-base-cased
  gpt2: --model_name_or_path openai-community/gpt2

tables:
  paper: &paper
    scenarios: [genia_bionlp13cg, genia_types]
    flags: >-
      --other_entities exclude --train_other_entities exclude --tasks_per_step 8 --lr_scheduler_type linear
      --max_train_sentences 6000 --max_validation_sentences 1000 --num_validation_episodes 30 --num_test_episodes 1000
    minutes: 4
    tuning_minutes: 1
    reference: fewner
    rows:
      lm_crf_gpt2: &lm_crf
        encoder: gpt2
        flags: --method lm_crf --num_test_episodes 200
        training: &rates [--learning_rate 8e-4, --learning_rate 2e-3]
        testing: [--adapt_learning_rate 3e-4, --adapt_learning_rate 1e-3, --adapt_learning_rate 3e-3]
      lm_crf_bert: {<<: *lm_crf, encoder: bert}
      finetune:
        encoder: paper_char_gru
        flags: --method finetune --num_test_episodes 200
        training: *rates
        testing: [--adapt_learning_rate 3e-3, --adapt_learning_rate 1e-2, --adapt_learning_rate 3e-2]
      protonet: {encoder: paper_char_gru, flags: --method protonet, training: *rates}
      maml:
        encoder: paper_char_gru
        flags: --method maml --adapt_learning_rate 0.003 --num_test_episodes 200
        training: *rates
        testing: [--adapt_steps 8, --adapt_steps 32, --adapt_steps 64]
      snail: {encoder: paper_char_gru, flags: --method snail, training: *rates}
      fewner: &fewner
        encoder: paper_char_gru
        flags: --head film
        training: *rates
        testing: &inner_steps [--eval_inner_steps 8, --eval_inner_steps 32, --eval_inner_steps 64]
      per_type_bert:
        encoder: bert
        flags: --head per_type --metric_learning_rate 1e-4 --miss_margin 3.5
        training: *rates
        testing: *inner_steps

  covered:
    <<: *paper
    scenarios: [genia_types]
    rows:
      fewner: {<<: *fewner, encoder: covered_char_gru}

  ablations:
    scenarios: [genia_bionlp13cg]
    # With exclude, FEWNER learns sooner, so that a short run tells more.
    flags: >-
      --max_steps 1000 --tasks_per_step 4 --lr_scheduler_type linear --eval_steps 500 --max_train_sentences 6000
      --max_validation_sentences 1000 --num_validation_episodes 100 --num_test_episodes 1000
      --train_other_entities exclude
    reference: fewner
    rows:
      fewner: {encoder: char_gru}
      concat: {encoder: char_gru, flags: --head concat}
      no_char_cnn: {encoder: char_gru, flags: --num_char_filters 0}
      inner_steps_4: {encoder: char_gru, flags: --train_inner_steps 4}
      inner_steps_6: {encoder: char_gru, flags: --train_inner_steps 6}
      inner_steps_8: {encoder: char_gru, flags: --train_inner_steps 8}
      context_128: {encoder: char_gru, flags: --context_size 128}
      context_512: {encoder: char_gru, flags: --context_size 512}
      train_ways_3: {encoder: char_gru, flags: --train_ways 3}
      train_ways_10: {encoder: char_gru, flags: --train_ways 10}
      train_ways_15: {encoder: char_gru, flags: --train_ways 15}
      first_order: {encoder: char_gru, flags: --first_order true}

  frozen:
    scenarios: [few_nerd_inter, few_nerd_intra, crossner_science_literature, few_nerd_bionlp13cg]
    flags: >-
      --max_steps 300 --tasks_per_step 4 --lr_scheduler_type linear --eval_steps 150 --max_train_sentences 6000
      --num_validation_episodes 50 --num_test_episodes 1000
    tuning_steps: 50
    reference: per_type
    rows:
      protonet:
        encoder: bert
        flags: --method protonet
        # Only the metric learns, and it takes far larger steps than an encoder does.
        training: &metric_rates [--learning_rate 1e-2, --learning_rate 3e-2, --learning_rate 1e-1]
      structshot:
        encoder: bert
        flags: --method structshot
        training: *metric_rates
        testing: [--transition_temperature 0.1, --transition_temperature 0.3, --transition_temperature 1]
      film: {encoder: bert, flags: --head film, training: [--miss_margin 0, --miss_margin 3.5]}
      per_type:
        encoder: bert
        flags: --head per_type --learning_rate 1e-3 --metric_learning_rate 1e-4
        training: [--miss_margin 0, --miss_margin 3.5, --miss_margin 3.5 --sentence_weight 1.25]
