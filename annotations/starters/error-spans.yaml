title: Error spans
slug: error-spans
instructions: |
  Mark each error in the text with as few words as you can, and say what kind it is. Then rate the whole text.
items:
  file: items.csv
questions:
  - name: errors
    type: spans
    prompt: Mark the errors.
    categories: {meaning: Wrong meaning, grammar: Grammar, style: Style}
  - name: quality
    type: slider
    prompt: How good is the text as a whole?
    low: Useless
    high: Flawless
controls:
  - {name: damaged, kind: degraded, per_task: 1, question: quality}
task: {items: 6, ratings: 2, expected_minutes: 6}
