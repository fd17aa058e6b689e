title: Best–worst scaling
slug: best-worst
instructions: |
  You will see a few texts at a time. Read them all, then choose the best one and the worst one.
items:
  file: items.csv
questions:
  - {name: quality, type: best_worst, prompt: "Which text is the best, and which the worst?"}
controls:
  - {name: damaged, kind: degraded, per_task: 1}
task: {items: 6, ratings: 3, expected_minutes: 4, set_size: 4}
