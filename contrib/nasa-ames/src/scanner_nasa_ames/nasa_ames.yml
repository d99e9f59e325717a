description: Variables, time range and box of NASA Ames and ICARTT.
# The format has no suffix of its own: its convention is two letters, a date and any short suffix.
claims: '(?i)(\.(na|nas|ames|ict)|/[a-z]{2}\d{6,8}\w*\.(?!nc|cdf|h5|he5|hdf|tif|cog|grb|csv|xml)\w{1,3})$'
categories:
  - {label: hidden, regex: '/\.', below_root: true}
facets:
  extraction_methods:
    - name: media_type
    - name: nasa_ames
      optional: true
      inputs: {filter_expr: '(?i)\.(na|ames|ict)$'}
    - name: nasa_ames
      optional: true
      inputs: {filter_expr: '(?i)(?<!\.na)(?<!\.ames)(?<!\.ict)$', skip_other_formats: true}
