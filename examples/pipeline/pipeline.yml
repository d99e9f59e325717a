# A holdings report and a list of gaps, from the example archive and a made-up table of crews.
environment:
  archive: ../archive
  crew: crew.csv
  since: 2005
  out: out

processes:
  write_sorted:
    parameters: [by, name]
    steps:
      - sort: {by: "${param.by}"}
      - csv: {path: "${env.out}/${param.name}.csv"}

pipeline:
  - flights:
      - file_system: {path: "${env.archive}"}
      - regex: {regex: '/(?P<year>\d{4})/(?P<flight>b\d{3})'}
      - filter: {where: "year >= ${env.since}"}
  - crew:
      - read_csv: {path: "${env.crew}"}
  - report:
      - join: {input: flights, with: crew, by: [flight]}
      - group: {by: [year, crew], count: files, sum: {bytes: size}, distinct: {flights: flight}}
      - csv: {path: "${env.out}/report.csv"}
  - files_without_crew:
      - join: {input: flights, with: crew, by: [flight], how: anti}
      - select: {columns: [flight, filename, size]}
      - write_sorted: {by: [flight, filename], name: gaps}
