title: Pairwise preference
slug: pairwise
instructions: |
  You will see two texts at a time. Read both to the end, then choose the better one.
items:
  file: items.csv
questions:
  - {name: preference, type: pairwise, prompt: "Which text is better?"}
controls:
  - {name: damaged, kind: degraded, per_task: 1}
task: {items: 9, ratings: 3, expected_minutes: 3}
