"""The named data sets, and where their files are found."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from alignkit.core.errors import AlignkitError, InputError, unknown

HOST = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).with_name("checksums.txt")

_GCN_ALIGN = "1049451037/GCN-Align/4fc90c438e5a609b96df03daff170fbcf03fde94/data"
_NEXTALIGN = "sizhang92/NextAlign-KDD21/024b22308f7a5df89ac0578c51d816795efc1899/dataset"
_JOENA = "yq-leo/JOENA-WWW25/a576245bb4c531df29797ada0c39de489fd54af4/datasets"


@dataclass(frozen=True)
class _Named:
    origin: str
    summary: str


_NAMED = {
    "dbp15k/zh_en": _Named(_GCN_ALIGN, "Chinese and English DBpedia, 15,000 pairs"),
    "dbp15k/ja_en": _Named(_GCN_ALIGN, "Japanese and English DBpedia, 15,000 pairs"),
    "dbp15k/fr_en": _Named(_GCN_ALIGN, "French and English DBpedia, 15,000 pairs"),
    "networks/ACM-DBLP_0.1": _Named(_NEXTALIGN, "Co-authors with attributes, 10% of 6,325 pairs"),
    "networks/ACM-DBLP_0.2": _Named(_NEXTALIGN, "Co-authors with attributes, 20% of 6,325 pairs"),
    "networks/foursquare-twitter_0.2": _Named(_NEXTALIGN, "Social networks, 20% of 1,609 pairs"),
    "networks/phone-email_0.2": _Named(_JOENA, "Calls and e-mails, 20% of 1,000 pairs"),
}


def describe() -> dict[str, str]:
    """One line for each named data set."""
    demo = "Synthetic: two small knowledge graphs of invented people, towns, firms and books"
    return {"demo": demo} | {name: named.summary for name, named in _NAMED.items()}


def locate(name: str) -> Path:
    """A data set's folder or file: as given, under ALIGNKIT_DATA, or downloaded."""
    roots = [Path(root).expanduser() for root in ("", os.environ.get("ALIGNKIT_DATA") or "")]
    for root in roots:
        for spelling in (name, f"{name}.npz"):
            if (path := root / Path(spelling).expanduser()).exists():
                return path
    if name not in _NAMED:
        raise InputError(
            f"{unknown('data set', name, describe())} Nor is it a folder or an .npz file, here or "
            "under ALIGNKIT_DATA."
        )
    return _download(name)


def _download(name: str) -> Path:
    import pooch

    cache = Path(pooch.os_cache("alignkit"))
    checksums = dict(line.split() for line in CHECKSUMS.read_text("utf-8").splitlines())
    files = [file for file in checksums if file.startswith((f"{name}/", f"{name}.npz"))]
    pooch.get_logger().setLevel(logging.WARNING)
    for file in files:
        url, path = f"{HOST}/{_NAMED[name].origin}/{file.partition('/')[2]}", cache / file
        if not path.exists():
            logging.getLogger("alignkit").info("Downloading %s", url)
        try:
            pooch.retrieve(url, checksums[file], path.name, path.parent)
        except ValueError as error:
            raise AlignkitError(
                f"{url} does not have the expected checksum, so it was discarded. Try again, or "
                f"set ALIGNKIT_DATA to a folder that holds {file}."
            ) from error
        except OSError as error:
            raise InputError(
                f"The data set {name} is not under ALIGNKIT_DATA, and {url} could not be saved in "
                f"{cache} ({type(error).__name__}). Set ALIGNKIT_DATA to a folder with {file}."
            ) from error
    return cache / (files[0] if len(files) == 1 else name)
