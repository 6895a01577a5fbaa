"""Pascal VOC and CVAT labels."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ripeness.data.labels.records import LABEL_STUDIO, Record, number
from ripeness.data.splits import split_in
from ripeness.data.text import read_text


def read_xml(file: Path) -> list[Record]:
    """Nothing, for an XML file of another kind."""
    text = read_text(file)
    if not re.search(r"<annotations?\b", text):
        return []
    root = ElementTree.fromstring(text.strip())
    if root.find("track") is not None:
        raise ValueError("it labels a video. Export it as 'CVAT for images'")
    if root.tag == "annotations":
        subset = root.findtext("meta/*/subset") or ""
        return [_cvat(file, image, subset) for image in root.findall("image")]
    return [_voc(file, root)]


def _voc(file: Path, root: Element) -> Record:
    size = number(root.findtext("{*}size/{*}width") or 0), number(root.findtext("{*}size/{*}height") or 0)
    upright = root.findtext("owner/name") == LABEL_STUDIO
    record = Record(file, "VOC", [file.name, root.findtext("{*}filename") or ""], size, upright=upright)
    for thing in root.findall("{*}object"):
        sides = {side.tag.rpartition("}")[2]: side.text for side in thing.findall("{*}bndbox/*")}
        box = [number(sides[side]) for side in ("xmin", "ymin", "xmax", "ymax")]
        record.add(thing.findtext("{*}name") or "", box)
    return record


def _cvat(file: Path, image: Element, subset: str) -> Record:
    size = number(image.get("width") or 0), number(image.get("height") or 0)
    record = Record(file, "CVAT", [image.attrib["name"]], size, split=split_in(image.get("subset") or subset))
    for shape in image:
        if shape.tag == "polygon":
            record.add(shape.attrib["label"], re.split("[,;]", shape.attrib["points"]))
        elif shape.tag in ("box", "ellipse", "mask"):
            record.add(shape.attrib["label"], _corners(shape))
        else:
            record.skipped += 1
    return record


def _corners(shape: Element) -> list[np.ndarray]:
    """Of the level box around a shape, which may be rotated about its centre."""

    def pair(x: str, y: str) -> np.ndarray:
        return np.array([number(shape.attrib[x]), number(shape.attrib[y])])

    angle = math.radians(number(shape.get("rotation") or 0))
    turn = np.abs([[math.cos(angle), math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    if shape.tag == "mask":
        return [pair("left", "top"), pair("left", "top") + pair("width", "height")]
    if shape.tag == "ellipse":
        centre, reach = pair("cx", "cy"), np.sqrt(turn**2 @ pair("rx", "ry") ** 2)
    else:
        centre = (pair("xtl", "ytl") + pair("xbr", "ybr")) / 2
        reach = turn @ (pair("xbr", "ybr") - centre)
    return [centre - reach, centre + reach]
