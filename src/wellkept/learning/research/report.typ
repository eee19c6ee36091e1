// Every value is a string from JSON, which Typst sets as plain text and never evaluates.
#let report = json(bytes(sys.inputs.report))
#let aside(body) = text(size: 9pt, fill: luma(80), body)

#set document(title: report.title, date: datetime(..report.date))
#set page(paper: "a4", margin: 2.2cm, numbering: "1")
#set text(size: 10.5pt)
#show heading: set block(above: 1.4em, below: 0.8em)

#text(size: 20pt, weight: "bold", report.title)

#aside(report.lines.join(linebreak()))

#for section in report.sections [
  #heading(section.title)
  #list(spacing: 1em, ..section.items.map(item => {
    item.text
    for line in item.asides { linebreak(); aside(line) }
  }))
]
