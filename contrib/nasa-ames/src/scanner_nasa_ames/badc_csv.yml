description: Variables, time range and box of BADC-CSV.
claims: '(?i)\.csv$'
signature: '(?i)(?:\xef\xbb\xbf)?"?Conventions"? *[,;\t][ "]*G[ "]*[,;\t][ "]*BADC-CSV'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - {name: badc_csv, optional: true, inputs: {skip_other_formats: true}}
