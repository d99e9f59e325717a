description: Title, keywords, time range and box of ISO 19115 records.
claims: '(?i)\.xml$'
# The root element, after any declaration and comments.
signature: '(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?:(?!-->).)*-->)*<(?:\w+:)?(?:\w*M[DI]_Metadata|DS_Series)\s'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: iso19115, optional: true, inputs: {skip_other_formats: true}}
