title: Direct assessment
slug: direct-assessment
instructions: |
  Read each text, with whatever is shown above it, and rate its quality from 0 (useless) to 100 (flawless).
items:
  file: items.csv
questions:
  - name: quality
    type: slider
    prompt: How good is this text?
    low: Useless
    high: Flawless
controls:
  - {name: damaged, kind: degraded, per_task: 1}
  - {name: repeat, kind: repeat, per_task: 1}
task: {items: 12, ratings: 3, expected_minutes: 4}
