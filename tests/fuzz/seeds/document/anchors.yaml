# comment
base: &base {a: 1, b: [yes, ~, 0x1f, 1.5e3, "é\0\u2028"]}
more:
  <<: [*base, {c: !!binary aGk=}]
  text: |
    two
    lines
---
- ? key
  : 'it''s'
- 9007199254740993
