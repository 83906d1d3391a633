site_name: filmroom
site_description: A workbench for people who compete in Coworld games.
strict: true
use_directory_urls: false # so that the pages also open from disk, though search then does not work

# The site loads nothing from another host, so code is coloured when the site is built.
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [style.css]

nav:
  - Home: index.md
  - Tutorial:
      - Find a weakness and test a fix: tutorial.md
      - Beat a league player: champion.md
  - How-to guides:
      - league-players.md
      - league-knobs.md
      - policies.md
      - export.md
      - importing.md
      - experiments.md
      - patterns.md
      - audit.md
      - view.md
      - viewer.md
      - report.md
      - replays.md
      - loop.md
      - optimize.md
      - campaigns.md
      - confirm.md
      - hosted.md
      - server.md
      - scaling.md
      - games.md
      - upkeep.md
  - Explanation:
      - statistics.md
      - mistakes.md
      - engine.md
      - architecture.md
  - Reference:
      - glossary.md
      - commands.md
      - settings.md
      - verdicts.md
      - metrics.md
      - analysis.md
      - warehouse.md
      - platform.md
      - files.md
      - limits.md
      - performance.md
      - error-rates.md
      - api.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
      pygments_style: vs
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_", "!^model_config$", "!^main$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
