"""The public headers' prototypes, structs and enums, as clang sees them."""

import json
import re
import shutil

from facts import SOURCE

HEADERS = ["reader.h", "client.h"]
INCLUDES = [f"-I{SOURCE / folder}/include" for folder in ["io", "ipc", "libreader"]]
# One target, so that the record's offsets are the same wherever the test runs.
CLANG = ["clang", "--target=x86_64-linux-gnu", "-std=c17", "-ffreestanding", "-fsyntax-only"]


def declarations(case, source):
    words = [*CLANG, *INCLUDES, "-Xclang", "-ast-dump=json", "-xc", "-"]
    return json.loads(case.run_program(words, stdin=source).stdout)["inner"]


def of_kind(nodes, kind):
    return [node for node in nodes if node["kind"] == kind]


def children(node, kind):
    return of_kind(node.get("inner", []), kind)


def type_of(node):
    return node["type"]["qualType"].replace("_Bool", "bool")


def value_of(node):
    while node["kind"] != "ConstantExpr":
        node = node["inner"][0]
    return int(node["value"])


def evaluate(case, include, expressions):
    """The syntax tree has no offsets, but it has the value of an enumerator that asks for one."""
    enumerators = ", ".join(f"probe_{n} = {text}" for n, text in enumerate(expressions))
    *_, probes = declarations(case, f"{include}enum {{ {enumerators} }};")
    return dict(zip(expressions, map(value_of, probes["inner"]), strict=True))


def size_of(struct):
    return f"sizeof(struct {struct['name']})"


def offset_of(struct, member):
    return f"offsetof(struct {struct['name']}, {member['name']})"


def is_only_handed_out(name, functions, structs):
    """Then programs neither allocate it nor step through arrays of it, so it may grow."""
    taken = [type_of(node) for each in functions for node in children(each, "ParmVarDecl")]
    held = [type_of(node) for each in structs for node in children(each, "FieldDecl")]
    by_value = [type_of(each) for each in functions if type_of(each).startswith(f"{name} (")]
    uses = {use for use in taken + held + by_value if re.search(rf"\b{name}\b", use)}
    return uses <= {f"const {name} **"}


def describe_struct(struct, numbers, may_grow):
    owner = f"struct {struct['name']}"
    members = children(struct, "FieldDecl")
    for member in members:
        offset = numbers[offset_of(struct, member)]
        yield f"{owner} has {member['name']} at {offset}: {type_of(member)}"
    if members[0]["name"] == "size":
        yield f"{owner} has at least {numbers[size_of(struct)]} bytes"
    elif not may_grow:
        yield f"{owner} has exactly {numbers[size_of(struct)]} bytes"


def questions(structs, enums):
    for struct in structs:
        yield size_of(struct)
        yield from (offset_of(struct, member) for member in children(struct, "FieldDecl"))
    for enum in enums:
        yield from (constant["name"] for constant in children(enum, "EnumConstantDecl"))


def describe_header(case, header):
    include = f"#include <varve/{header}>\n"
    nodes = [node for node in declarations(case, include) if node.get("name", "")[:5] == "varve"]
    functions = of_kind(nodes, "FunctionDecl")
    structs = [node for node in of_kind(nodes, "RecordDecl") if node.get("completeDefinition")]
    enums = of_kind(nodes, "EnumDecl")
    numbers = evaluate(case, include, list(questions(structs, enums)))
    for node in functions:
        yield f"function {node['name']}: {type_of(node)}"
    for node in of_kind(nodes, "TypedefDecl"):
        yield f"typedef {node['name']}: {type_of(node)}"
    for struct in structs:
        may_grow = is_only_handed_out(struct["name"], functions, structs)
        yield from describe_struct(struct, numbers, may_grow)
    for enum in enums:
        for constant in children(enum, "EnumConstantDecl"):
            yield f"enum {enum['name']} has {constant['name']} = {numbers[constant['name']]}"


def gather(case):
    if not shutil.which("clang"):
        case.skipTest("this needs clang; tools/check installs it")
    return [f"{header} {fact}" for header in HEADERS for fact in describe_header(case, header)]
