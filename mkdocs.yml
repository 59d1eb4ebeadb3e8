# Build with scripts/manual, which first gathers the pages.
site_name: warpnest
docs_dir: build/manual/pages
site_dir: build/manual/site
use_directory_urls: false

nav:
  - Overview: README.md
  - Getting started:
      - docs/installing.md
      - Tutorial: docs/tutorial.md
      - docs/library.md
      - Porting: docs/porting.md
      - docs/glossary.md
  - Operations:
      - docs/gemm.md
      - docs/reduce.md
      - docs/contract.md
      - docs/linalg.md
      - docs/spectral.md
      - docs/spectral_terms.md
      - docs/gather_scatter.md
      - docs/updates.md
      - docs/banded.md
      - docs/lines.md
      - docs/field.md
      - docs/conv.md
  - Other languages:
      - docs/python.md
      - docs/c.md
      - docs/fortran.md
  - Performance:
      - docs/tuning.md
      - docs/benchmarks.md
  - API reference:
      - Conventions: docs/reference.md
      - C++: reference/cpp/
      - C: reference/c.md
      - Python: reference/python/
  - Development:
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md

# Other files of the repository become pages when the manual links to them.
not_in_nav: |
  *
  !/docs/*.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer]
  palette: {primary: teal, accent: teal}
extra_css: [docs/site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that a Git host gives the same headings.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - literate-nav
  - mkdocstrings:
      handlers:
        python:
          paths: [bindings/python]
          options:
            allow_inspection: false
            extensions: ["scripts/manual_pages.py:FenceExamples"]
            docstring_style: null
            heading_level: 2
            members_order: source
            show_source: false
            show_if_no_docstring: true # The fields of a named tuple.
            filters: ["!^_", "^__call__$"]
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
            show_root_toc_entry: false
            line_length: 100
