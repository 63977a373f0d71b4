site_name: bnbench
site_dir: out/site
use_directory_urls: false  # so that the site opens from the disk
strict: true
exclude_docs: |
  hooks.py
  __pycache__/
not_in_nav: /repository/
hooks: [docs/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
extra_css: [tables.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [harness, algorithms, networks, experiments]
          options:
            heading_level: 3
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - index.md
  - Tutorials:
      - tutorials/your-table.md
      - tutorials/comparison.md
      - tutorials/algorithm.md
      - tutorials/guide.md
  - Your data:
      - input.md
      - pictures.md
      - graphs.md
      - networks.md
  - Methods:
      - methods/README.md
      - methods/adaptive.md
      - methods/boss.md
      - methods/orders.md
      - methods/equivalence-and-exact.md
      - methods/order-mcmc.md
      - methods/regularized.md
      - methods/scalable.md
      - methods/master-prior.md
      - methods/tests.md
      - methods/miic.md
      - methods/latent.md
      - methods/incomplete.md
      - methods/intervals.md
      - methods/parameters.md
      - methods/softmax.md
      - methods/queries.md
      - methods/junction-tree.md
      - methods/loopy-propagation.md
      - methods/sampling.md
      - methods/classifiers.md
      - methods/dynamic.md
  - Studies:
      - experiments.md
      - adding.md
      - edge-scores.md
      - simulators.md
      - cluster.md
      - measurement.md
      - peers.md
      - report.md
      - figures.md
      - paper.md
      - regressions.md
  - Findings:
      - The published run: repository/results/README.md
      - libraries.md
      - accuracy.md
      - robustness.md
      - speed.md
      - scaling.md
      - guide.md
      - forecasting.md
      - reproduction.md
  - api.md
  - architecture.md
  - repository/CHANGELOG.md
