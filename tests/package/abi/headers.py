"""Asks clang what the public headers declare."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Node = dict[str, Any]
Facts = dict[str, str]
"""From what is declared, such as "function weir_version", to all that programs may rely on about it."""

LAYERS = {
    "core": ["bindings/include", "core/include"],
    "async": ["async/include"],
    "graph": ["graph/include"],
    "pipeline": ["graph/pipeline/include"],
}
DEVICE = "bindings/device"
PUBLIC_NAME = re.compile(r"(weir|WEIR)_[^_]")


@dataclass
class Headers:
    root: Path
    clang: str

    def version(self) -> str:
        text = (self.root / "core/include/weir/version.h").read_text()
        return ".".join(re.findall(r"#define WEIR_VERSION_(?:MAJOR|MINOR) (\d+)", text))

    def layers_of_functions(self) -> dict[str, str]:
        """Each function that a library must define, with the layer whose header declares it."""
        layers: dict[str, str] = {}
        for layer, folders in LAYERS.items():
            for node in self._tree(self._including(folders)):
                if node["kind"] != "FunctionDecl" or node.get("storageClass") == "static":
                    continue
                if node.get("isImplicit"):
                    continue
                if not children(node, "VisibilityAttr"):
                    raise SystemExit(f"{node['name']} is in a public header, but lacks WEIR_API")
                layers.setdefault(node["name"], layer)
        return layers

    def facts(self) -> Facts:
        host = self._including([folder for folders in LAYERS.values() for folder in folders])
        facts: Facts = {}
        for source in filter(None, [host, self._including([DEVICE])]):
            facts |= self._evaluate(source, dict(declarations(self._tree(source))))
            facts |= macros(self._clang(source, "-E", "-dM"))
        return facts

    def _including(self, folders: list[str]) -> str:
        names = [path.name for folder in folders for path in sorted((self.root / folder).glob("weir/*.h"))]
        return "".join(f"#include <weir/{name}>\n" for name in names)

    def _clang(self, source: str, *options: str) -> str:
        folders = [DEVICE, *(folder for folders in LAYERS.values() for folder in folders)]
        # One target, so that the record is the same on every machine.
        command = [self.clang, "--target=x86_64-linux-gnu", "-std=c11", "-ffreestanding", "-nostdlibinc"]
        command += [*(f"-I{self.root / folder}" for folder in folders), *options, "-x", "c", "-"]
        ended = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=False)
        if ended.returncode:
            raise SystemExit("clang cannot read the public headers; see its errors above")
        return ended.stdout

    def _tree(self, source: str) -> list[Node]:
        tree = json.loads(self._clang(source, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
        return list(tree["inner"])

    def _evaluate(self, source: str, facts: Facts) -> Facts:
        """Replaces each {C expression} with its value."""
        braced = re.compile(r"\{(.*?)\}")
        expressions = sorted({found for fact in facts.values() for found in braced.findall(fact)})
        probes = "".join(f"enum {{ probe_{i} = {text} }};\n" for i, text in enumerate(expressions))
        enums = self._tree(source + probes)[-len(expressions) :]
        values = {text: constant_in(enum) for text, enum in zip(expressions, enums, strict=True)}
        return {key: braced.sub(lambda found: values[found[1]], fact) for key, fact in facts.items()}


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def constant_in(node: Node) -> str:
    while node["kind"] != "ConstantExpr":
        node = node["inner"][0]
    return str(node["value"])


def type_of(node: Node) -> str:
    return re.sub(r"\b_Bool\b", "bool", node["type"]["qualType"])


def declarations(nodes: list[Node]) -> Iterator[tuple[str, str]]:
    """Yields facts in which each number is still a {C expression}."""
    typedef_names = {
        named["ownedTagDecl"]["id"]: node["name"]
        for node in nodes
        if node["kind"] == "TypedefDecl"
        for named in node.get("inner", [])
        if "ownedTagDecl" in named
    }
    for node in nodes:
        kind, name = node["kind"], str(typedef_names.get(node["id"], node.get("name", "")))
        if kind == "EnumDecl":
            for constant in (each["name"] for each in children(node, "EnumConstantDecl")):
                if PUBLIC_NAME.match(constant):
                    yield f"constant {constant}", f"{{{constant}}}" + (f" in {name}" if name else "")
        elif not PUBLIC_NAME.match(name):
            continue
        elif kind == "FunctionDecl":
            yield f"function {name}", type_of(node)
        elif kind == "TypedefDecl":
            yield f"typedef {name}", type_of(node)
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            spelling = name if node["id"] in typedef_names else f"{node['tagUsed']} {name}"
            yield f"struct {name}", f"{{sizeof({spelling})}} bytes, aligned to {{_Alignof({spelling})}}"
            for path, field_type in fields(node):
                offset = f"{{__builtin_offsetof({spelling}, {path})}}"
                size = f"{{sizeof((({spelling} *)0)->{path})}}"
                yield f"field {name}.{path}", f"{size} bytes at {offset}, {field_type}"


def fields(record: Node, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each field's path and type. A nested struct or union with no name of its own gives its fields."""
    nested: Node = {}
    for node in record.get("inner", []):
        if node["kind"] == "RecordDecl":
            nested = node
        elif node["kind"] == "FieldDecl" and re.search(r"\((unnamed|anonymous) ", type_of(node)):
            yield from fields(nested, f"{prefix}{node['name']}." if "name" in node else prefix)
        elif node["kind"] == "FieldDecl":
            yield prefix + node["name"], type_of(node)


def macros(definitions: str) -> Iterator[tuple[str, str]]:
    """Programs have compiled in the macros that are values. Attributes and the like need only exist."""
    for name, parameters, body in re.findall(r"^#define (\w+)(\(.*?\))? (.*)$", definitions, re.MULTILINE):
        if not PUBLIC_NAME.match(name):
            continue
        if parameters:
            yield f"macro {name}", re.sub(r"\w+", "_", parameters)
        elif body and "__" not in body and not name.startswith("WEIR_VERSION_"):
            yield f"macro {name}", body
        else:
            yield f"macro {name}", "defined"
