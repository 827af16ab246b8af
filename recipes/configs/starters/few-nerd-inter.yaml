# Goes after common.yaml and starter.yaml: the same recipe, on Few-NERD inter's training types alone.
# few_nerd_inter_adapter.yaml goes on from it.
output_dir: outputs/starter-few-nerd-inter
mixture_file: few-nerd-inter-types.yaml
exclude_file: [few-nerd/inter/test.txt.gz]
data_credit: The types' labels are their names.
sentence_weight: 1.25
max_steps: 700
