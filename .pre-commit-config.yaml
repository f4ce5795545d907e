# Uses the tools of the dev extra, so that a commit is held to the same versions as .ci/run.
repos:
  - repo: local
    hooks:
      - { id: ruff-check, name: ruff check, entry: ruff check --fix, language: system, types: [python] }
      - { id: ruff-format, name: ruff format, entry: ruff format, language: system, types: [python] }
