"""The interface io.varve, as a running daemon describes and serves it."""

import re

from support import VarlinkError

DECLARATION = re.compile(r"(type|method|error) (\w+) ?\(([^()]*)\)(?: -> \(([^()]*)\))?")
NOT_SERVED = re.compile(r"Denied|MethodNotFound|io\.varve\.\w+: (unknown member|\S+ is missing)")
SAMPLES = {"string": "absent", "int": 1, "bool": False, "object": {}}


def members(text):
    return dict(member.strip().split(": ") for member in text.split(",") if member.strip())


def declarations(case):
    method = "org.varlink.service.GetInterfaceDescription"
    text = case.connect().call(method, interface="io.varve")["description"]
    text = " ".join(re.sub(r"#.*", "", text).split())
    case.assertEqual(DECLARATION.sub("", text).strip(), "interface io.varve", "it was not all read")
    for kind, name, first, second in DECLARATION.findall(text):
        yield kind, name, members(first), members(second)


def describe_input(owner, given):
    for name, kind in given.items():
        verb = "accepts" if kind.startswith("?") else "requires"
        yield f"{owner} {verb} {name}: {kind.removeprefix('?')}"


def describe_output(owner, returned):
    return (f"{owner} gives {name}: {kind}" for name, kind in returned.items())


def refusal(connection, method, parameters):
    try:
        connection.call(method, **parameters)
    except VarlinkError as error:
        return str(error)
    return ""


def describe_serving(case, method, given):
    """The daemon checks calls by tables of its own, which could be stricter than the text."""
    required = {name: SAMPLES.get(kind, []) for name, kind in given.items() if kind[0] != "?"}
    parameters = dict.fromkeys(given) | required
    for socket in ["varve.sock", "search.sock"]:
        if not NOT_SERVED.search(refusal(case.connect(name=socket), method, parameters)):
            yield f"method {method} is served on {socket}"


def gather(case):
    case.start_daemon()
    declared = list(declarations(case))
    methods = [(name, given) for kind, name, given, _ in declared if kind == "method"]
    taken = {kind.lstrip("?[]") for _, given in methods for kind in given.values()}
    for kind, name, first, second in declared:
        owner = f"{kind} {name}"
        is_input = kind == "method" or (kind == "type" and name in taken)
        yield owner
        yield from describe_input(owner, first) if is_input else describe_output(owner, first)
        yield from describe_output(owner, second)
    for method, given in methods:
        yield from describe_serving(case, method, given)
