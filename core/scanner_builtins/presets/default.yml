description: Installed plugins read the formats and naming schemes that they know. Other dated files form series.
detect: true
# Every name but those whose suffix already says that it is no data file.
unclear_names: |-
  (?xi) ^(?!.*\.(txt|md|rst|log|html?|css|js|json|ya?ml|toml|ini|cfg|xml|xsd|csv|tsv|tex|pdf|docx?|xlsx?
  |pptx?|od[tsp]|rtf|png|jpe?g|gif|svg|e?ps|mp[34]|avi|mov|wav|zip|tar|tgz|bz2|xz|7z|py[ci]?|ipynb|c|h|cpp
  |f|f90|r|m|sh|java|go|rs|md5|sha\d*|idx)$)
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
