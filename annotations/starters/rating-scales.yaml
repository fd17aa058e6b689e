title: Rating scales
slug: rating-scales
instructions: |
  Read each text, with whatever is shown above it, and answer the questions about it. Judge each question on its own.
items:
  file: items.csv
questions:
  - name: fluency
    prompt: How well is it written?
    options: &levels {1: Very badly, 2: "", 3: "", 4: "", 5: Very well}
  - name: adequacy
    prompt: How well does it convey the information?
    options: *levels
controls:
  - {name: damaged, kind: degraded, per_task: 1}
task: {items: 12, ratings: 3, expected_minutes: 5}
