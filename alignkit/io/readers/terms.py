"""What an ontology says about its own terms: their kinds, their languages and which are retired."""

from itertools import combinations

import polars as pl

from alignkit.core.errors import unknown
from alignkit.io.readers.reader import InputFile

OWL = "http://www.w3.org/2002/07/owl#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
TYPE = f"{RDF}type"
VOCABULARY = (
    r"^http://www\.(w3\.org/(1999/02/22-rdf-syntax-ns|2000/01/rdf-schema|2002/07/owl|"
    r"2001/XMLSchema|2004/02/skos/core|2008/05/skos-xl)|geneontology\.org/formats/oboInOwl)#"
)
_RELATED = f"{OBO_IN_OWL}hasRelatedSynonym"
_DECLARED = {
    f"{OWL}Class": "class",
    f"{RDFS}Class": "class",
    f"{OWL}ObjectProperty": "object property",
    f"{OWL}TransitiveProperty": "object property",
    f"{OWL}SymmetricProperty": "object property",
    f"{OWL}DatatypeProperty": "data property",
    f"{RDF}Property": "property",
    f"{OWL}NamedIndividual": "individual",
}
_REPLACED_BY = r"IAO_0100001$|[/#:](isReplacedBy|replaced_by)$"
_ANNOTATES = (
    r"#(seeAlso|isDefinedBy)$|/foaf/0\.1/(page|homepage|depiction|isPrimaryTopicOf)$|oboInOwl#"
)
_ANNOTATES_TERMS = r"^http://purl\.org/dc/|/obo/(IAO|OMO)_|/skos/core#\w+Match$|/prov#"

MOST_DISJOINT = 200  # classes in one list, each two of which get an edge

s, p, o, literal = map(pl.col, ("s", "p", "o", "literal"))


def term_types(triples: pl.DataFrame) -> pl.DataFrame:
    """Columns `s` and `type`: class, individual, object property, data property or property."""
    typed = triples.filter(p == TYPE, ~literal)
    instances = typed.filter(~o.str.contains(VOCABULARY))
    hierarchy = triples.filter(p == f"{RDFS}subClassOf")
    declared = typed.select("s", type=o.replace_strict(_DECLARED, default=None)).drop_nulls()
    classes = pl.concat([hierarchy["s"], hierarchy["o"], instances["o"]]).to_frame("s")
    return pl.concat(
        [
            declared.cast({"type": pl.String}),
            classes.with_columns(type=pl.lit("class")),
            instances.select("s", type=pl.lit("individual")),
        ]
    ).unique()


def in_language(file: InputFile, triples: pl.DataFrame) -> pl.DataFrame:
    """Without texts in other languages than the one asked for, unless there is no other."""
    if "language" not in triples.columns:
        return triples
    language = pl.col("language").str.to_lowercase()
    if wanted := file.options.language:
        wanted = wanted.lower()
        ours = (language == wanted) | language.str.starts_with(f"{wanted}-")
        if not triples.select(ours.any()).item():
            found = triples["language"].drop_nulls().unique().sort().to_list()
            raise file.error(f"{file.key('language')}: {unknown('language', wanted, found)}")
        ours = ours.fill_null(True)
        kept = triples.filter(ours | ~ours.any().over("s", "p"))
        file.note("texts in other languages, left out", triples.height - kept.height, warn=False)
        triples = kept
    return triples.drop("language")


def with_disjoint_pairs(file: InputFile, triples: pl.DataFrame) -> pl.DataFrame:
    """With owl:disjointWith between each two of a list of disjoint classes."""
    groups = triples.filter(p == TYPE, o == f"{OWL}AllDisjointClasses")["s"].implode()
    lists = (p == f"{OWL}disjointUnionOf") | (p == f"{OWL}members") & s.is_in(groups)
    if (heads := triples.filter(lists)["o"]).is_empty():
        return triples
    first, rest = (dict(triples.filter(p == RDF + n)["s", "o"].rows()) for n in ("first", "rest"))
    rows, too_long = [], 0
    for cell in heads:
        members: list[str] = []
        while cell in first and len(members) <= MOST_DISJOINT:
            members.append(first[cell])
            cell = rest.get(cell)
        too_long += len(members) > MOST_DISJOINT
        if len(members) <= MOST_DISJOINT:
            rows += [(a, f"{OWL}disjointWith", b, False) for a, b in combinations(members, 2)]
    file.note(
        f"lists of more than {MOST_DISJOINT} disjoint classes, not used", too_long, warn=False
    )
    return pl.concat([triples, pl.DataFrame(rows, triples.schema, orient="row")])


def warn_of_imports(file: InputFile, triples: pl.DataFrame) -> None:
    imports = triples.filter(p == f"{OWL}imports")["o"].unique().sort()
    if len(imports):
        what = "imports, not followed (merge them into the file to match their terms)"
        file.note(what, len(imports), example=imports[0])


def without_deprecated(file: InputFile, triples: pl.DataFrame) -> pl.DataFrame:
    """A retired term goes, and its replacement takes its label as a related synonym."""
    flagged = (p == f"{OWL}deprecated") & o.str.to_lowercase().is_in(["true", "1"])
    filed = ~literal & o.str.contains(r"owl#Deprecated(Class|Property)$|#ObsoleteClass$")
    retired = triples.filter(flagged | filed)["s"].unique().sort()
    if retired.is_empty() or file.options.keep_deprecated:
        return triples
    file.note("deprecated terms, left out", len(retired), example=retired[0])
    about = triples.filter(s.is_in(retired.implode()))
    successors = about.filter(p.str.contains(_REPLACED_BY), o.is_in(triples["s"].implode()))
    labels = about.filter(p == f"{RDFS}label").select("s", text=o)
    inherited = successors.join(labels, "s").select(
        s=o, p=pl.lit(_RELATED), o=pl.col("text").str.replace(r"(?i)^obsolete[ _:]+", ""),
        literal=pl.lit(True),
    )  # fmt: skip
    gone = s.is_in(retired.implode()) | (~literal & o.is_in(retired.implode()))
    return pl.concat([triples, inherited]).filter(~gone)


def annotations_as_text(triples: pl.DataFrame, types: pl.DataFrame) -> pl.DataFrame:
    """A web page or an editor that an annotation points to is a value, and no node to match."""
    declared = triples.filter(p == TYPE, o == f"{OWL}AnnotationProperty")["s"]
    predicates = triples["p"].unique()
    always = pl.concat([declared, predicates.filter(predicates.str.contains(_ANNOTATES))])
    of_terms = predicates.filter(predicates.str.contains(_ANNOTATES_TERMS))
    terms = types.filter(pl.col("type") != "individual")["s"]
    annotates = p.is_in(always.implode()) | (p.is_in(of_terms.implode()) & s.is_in(terms.implode()))
    return triples.with_columns(literal=literal | (annotates & ~o.is_in(s.implode())))
