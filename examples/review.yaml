# Criteria for a review of sleep trials. The papers in papers.csv are invented and model-labelled.
atoms:
  trial: participants were randomly assigned to groups
  sleep: the study is about sleep
  animals: the study was done on animals
  review: the paper is a review of other studies
include: [trial, sleep]
exclude: [animals, review]
