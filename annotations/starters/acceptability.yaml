title: Acceptability
slug: acceptability
instructions: |
  Read each sentence and say how acceptable it sounds to you. Judge the way that it is put, not whether it is true.
items:
  file: items.csv
questions:
  - name: acceptability
    prompt: How acceptable is this sentence?
    options: {1: Not at all, 2: Hardly, 3: Mostly, 4: Completely}
controls:
  - {name: damaged, kind: degraded, per_task: 1}
  - {name: repeat, kind: repeat, per_task: 1}
task: {items: 10, ratings: 3, expected_minutes: 2}
