site_name: plantcept
site_description: Turns 3D scans and photos of plants into labelled organs and measured traits
use_directory_urls: false  # so that site/index.html opens from disk

theme:
  name: material
  font: false  # the default ones come from the network
  palette:
    primary: green
    accent: teal
  features: [content.code.copy, navigation.footer, navigation.indexes, navigation.sections, navigation.tabs]

extra_css: [style.css]
hooks: [docs/hooks/commands.py, docs/hooks/readmes.py]
exclude_docs: |
  *.py
  __pycache__/

# `make docs` is strict, so each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins/photos]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_if_no_docstring: true
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            merge_init_into_class: true
            filters: ["!^_", "^__call__$"]

nav:
  - Guides:
      - index.md
      - tutorial.md
      - guides/open-scans.md
      - guides/measure.md
      - guides/check.md
      - guides/growth.md
      - guides/clean.md
      - guides/plots.md
      - guides/photos.md
      - guides/teach.md
      - guides/own-labels.md
      - guides/many-scans.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - Files:
          - reference/scans.md
          - reference/labels.md
          - reference/formats.md
          - reference/text.md
          - reference/meshes.md
          - reference/outputs.md
      - Measuring:
          - reference/tables.md
          - reference/traits.md
          - reference/graph.md
          - reference/growth.md
          - reference/report.md
          - reference/segmenting.md
          - reference/cleaning.md
          - reference/plots.md
          - reference/photos.md
      - Training:
          - reference/training.md
          - reference/datasets.md
          - reference/metrics.md
          - reference/default-model.md
          - reference/models.md
          - reference/methods.md
          - reference/benchmark.md
      - Hardware:
          - reference/scaling.md
          - reference/gpu.md
      - Extending:
          - reference/plugins.md
          - reference/tutorial-model.md
          - reference/tutorial-crop.md
          - reference/simulator.md
          - reference/pointcept.md
          - architecture.md
          - repository/CONTRIBUTING.md
          - repository/CHANGELOG.md
  - Validation:
      - validation/index.md
      - validation/segmentation.md
      - validation/traits.md
      - validation/architecture.md
      - validation/tracking.md
      - validation/cleaning.md
      - validation/plots.md
      - validation/photos.md
      - validation/networks.md
      - validation/speed.md
