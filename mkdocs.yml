site_name: hf_fewshot_ner
theme: readthedocs
strict: true
validation:
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Use:
      - adapting.md
      - starters.md
      - labelling.md
      - fitting.md
      - documents.md
      - files.md
      - checkpoints.md
      - deploying.md
      - speed.md
  - Research:
      - meta-training.md
      - baselines.md
      - rdaner.md
      - results.md
  - Reference:
      - api.md
      - architecture.md
      - contributing.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
