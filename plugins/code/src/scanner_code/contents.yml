description: Source files that have no name and belong to no project, as in a content store.
collection: {id: contents}
facets:
  search_facets: [language, licenses]
indexers: [mimetype, swhid, language, ctags, license, metadata]
