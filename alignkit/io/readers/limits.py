"""Where input is refused. docs/formats.md states the same figures."""

#: A file, once decompressed.
MAX_BYTES = 8 << 30
#: Past its first `FREE_BYTES`, compressed data may grow this many times. Graphs grow up to 40.
MAX_GROWTH = 200
FREE_BYTES = 64 << 20
#: One id, label or value, in characters. It is the limit of Python's csv module.
MAX_FIELD = 131_072
MAX_COLUMNS = 16_384
#: The rows times the columns that a workbook's sheets span.
MAX_SHEET_CELLS = 50_000_000
#: The nodes that a matrix may declare.
MAX_NODES = 20_000_000
#: The vertices that a Pajek file may declare, beyond one for each of its bytes.
FREE_NODES = 100_000
#: One XML entity, in characters once expanded.
MAX_ENTITY = 1_000
#: XML elements, JSON values or RDF triples inside each other.
MAX_DEPTH = 200
#: Steps through blank nodes, on average for each triple.
MAX_BLANK_STEPS = 20
