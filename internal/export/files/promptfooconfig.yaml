# Written by `judgefit export`. It judges answers that you already have: each case in
# tests.yaml gives, under `vars`, the variables that judge.json lists.
#
# To judge your app's answers as it gives them, copy the assertion into your own
# configuration, without its `output: output`.
description: A judge fitted by judgefit
# The prompt is JSON because, for any other, promptfoo runs every variable as a template.
prompts:
  - '"a stored answer"'
providers:
  - echo
defaultTest:
  assert:
    - type: javascript
      value: file://judge.mjs
      config:
        # The judge's variable, and the test's variable that holds it.
        vars:
          output: output
tests: file://tests.yaml
