# The design of Pratapa and Choudhury (2021). The wording, the test and the controls are examples.
title: Naturalness of code-mixed text
slug: naturalness
instructions: |
  You will read short posts that mix **Spanish and English**. Judge each one as a bilingual reader would.

  - First say whether you understand it. If it uses some other language, say that you do not.
  - Then say how natural the mixing feels. Ignore capitals, accents and punctuation.
items:
  file: items.csv
questions:
  - name: understandability
    prompt: Do you understand this post?
    options:
      1: No, it means nothing to me
      2: Only by guessing
      3: Yes, fully
  - name: naturalness
    prompt: How natural is its Spanglish?
    options:
      0: I cannot tell
      1: "Unnatural: nobody would mix like this"
      2: "Odd, though someone might"
      3: "Fairly natural, but seldom heard"
      4: "Natural: people do mix like this"
      5: "Completely natural, and heard all the time"
    abstain: 0
    keep_if: understandability > 1
  - name: translation
    type: text
    prompt: Put it into English.
    hint: If you do not understand it, write that instead.
    first_tasks: 20
controls:
  - {name: other-languages, file: example-other-languages.csv, per_task: 1, expect: understandability < 3}
  - {name: natural, file: example-natural.csv, per_task: 1}
task: {items: 8, ratings: 3, expected_minutes: 2, lease_minutes: 30}
qualification:
  pass_mark: 0.8
  questions:
    - text: mi hermano **come** tacos every single day
      prompt: Which language is the marked word?
      options: &languages [English, Spanish, Neither]
      answer: Spanish
    - text: dile a tu prima to **come** over after work
      prompt: Which language is the marked word?
      options: *languages
      answer: English
    - text: I miss you, **obrigado** por todo
      prompt: Which language is the marked word?
      options: *languages
      answer: Neither
    - text: me duele el **pie** since the game on Sunday
      prompt: Which language is the marked word?
      options: *languages
      answer: Spanish
    - text: quiero la camisa azul, not the **red** one
      prompt: Which language is the marked word?
      options: *languages
      answer: English
    - text: no puedo ir a la fiesta because I have to work
      prompt: Would a bilingual person say this?
      options: &verdicts [Natural, Unnatural]
      answer: Natural
    - text: I no have querido of ir to la the tienda
      prompt: Would a bilingual person say this?
      options: *verdicts
      answer: Unnatural
pay: {reward: 0.25, currency: USD}
