description: Source code, with one item for each project folder or Git revision.
collection: {id: code}
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: project
  aggregation_facets: [project]
  search_facets: [languages, license, licenses]
indexers: [mimetype, swhid, language, ctags, license, metadata]
aggregator: revision
