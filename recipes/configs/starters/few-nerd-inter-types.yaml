# Few-NERD inter's 36 training types, with their labels as their names.
few_nerd_inter:
  files: [few-nerd/inter/train.txt.gz]
  credit: Few-NERD, Ding et al. 2021 (CC BY-SA 4.0)
