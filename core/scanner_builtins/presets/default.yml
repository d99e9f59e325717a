description: Installed plugins read the formats and naming schemes that they know.
detect: true
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
