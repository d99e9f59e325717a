description: Variables, time range and box of NASA Ames and ICARTT.
# The format has no suffix of its own: its convention is two letters, a date and any short suffix.
claims: '(?i)(\.(na|nas|ames|ict)|/[a-z]{2}\d{6,8}\w*\.(?!nc|cdf|h5|he5|hdf|tif|cog|grb|csv|xml)\w{1,3})$'
# The header's length and format index, four lines of text, the volume numbers and two dates.
signature: '(?:\xef\xbb\xbf)?(?:[^\n]*\n)?[ \t]*\d{1,5}[ \t,]+(?:1001|1020|2160|2[13]10|[1-4]010)\b(?:[^\n]*\n){5}[ \t]*\d+[ \t,]+\d+[^\n\d]*\n[ \t]*\d{2,4}(?:[ \t,]+\d+){5}'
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
