description: Files whose paths differ only in their time stamps. An item is one series.
collection:
  id: series
  title: Series
  description: Files whose paths differ only in their time stamps.
facets:
  extraction_methods:
    - name: series
      inputs:
        # Documents and programs are not data, and a date in their names is seldom their subject.
        skip_suffixes:
          [pdf, doc, docx, odt, rtf, ppt, pptx, odp, md, rst, tex, html, htm, css, js, eml, msg,
           py, ipynb, c, h, cpp, f, f90, r, m, sh, java, go, rs, toml, ini, cfg, yml, yaml, readme,
           00readme, license]
  aggregation_facets: [series_id]
aggregator: series
