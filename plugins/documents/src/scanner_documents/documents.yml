description: Text, title, author and date of PDF, Office, e-mail, text and image files.
claims: |-
  (?xi) (\.(pdf|do[ct][xm]?|xl[st][xm]?|p(pt|ps|ot)[xm]|pp[ts]|o[dt][tspg]|rtf|epub|x?html?|md|markdown|rst|txt
  |eml|msg|jpe?g|png|webp)|/0*_?read_?me)$
# An indexer cannot decline a file, so the readers of data formats must see it first.
priority: -1
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
  search_facets: [author, language]
expand: [zip, tar, email]
indexers: [documents]
