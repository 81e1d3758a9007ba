"""The Python package's public names, parameters and members."""

import ast
import importlib
import inspect
import typing

from facts import BUILD

PROTOCOLS = {"__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}
# The package makes every other class itself, exceptions aside.
MADE_BY_USERS = {"Reader", "Writer"}


def describe_parameter(owner, place, parameter):
    name = parameter.name
    if parameter.kind is parameter.VAR_KEYWORD:
        (members,) = typing.get_args(parameter.annotation)
        yield f"{owner} accepts the members of {members.__name__}"
        return
    if parameter.kind is not parameter.KEYWORD_ONLY:
        name += f" as argument {place}"
    if parameter.default is parameter.empty:
        yield f"{owner} requires {name}"
    else:
        yield f"{owner} accepts {name}"
        yield f"{owner} defaults {parameter.name} to {parameter.default!r}"


def describe_method(owner, method):
    yield owner
    _, *parameters = inspect.signature(method).parameters.values()
    for place, parameter in enumerate(parameters, 1):
        yield from describe_parameter(owner, place, parameter)


def assigned_attributes(kind):
    """Those that only instances have, which the class cannot be asked for."""
    for node in ast.walk(ast.parse(inspect.getsource(kind))):
        is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_assigned and ast.unparse(node.value) == "self":
            yield node.attr


def member_names(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("varve")]
    for base in own:
        names = [*vars(base), *inspect.get_annotations(base), *assigned_attributes(base)]
        yield from (name for name in names if name in PROTOCOLS or not name.startswith("_"))


def describe_class(name, kind):
    for base in kind.__mro__[1:]:
        if issubclass(base, Exception) or base.__name__ == "Sequence":
            yield f"{name} derives from {base.__name__}"
    if name in MADE_BY_USERS:
        yield from describe_method(f"{name}()", kind.__init__)
    for member in member_names(kind):
        value = getattr(kind, member, None)
        if inspect.isfunction(value) and member not in PROTOCOLS:
            yield from describe_method(f"{name}.{member}()", value)
        else:
            yield f"{name} has {member}"


def describe(name, value):
    yield name
    if typing.is_typeddict(value):
        yield from (f"{name} requires {key}" for key in value.__required_keys__)
        yield from (f"{name} accepts {key}" for key in value.__optional_keys__)
    elif inspect.isclass(value):
        yield from describe_class(name, value)


def gather(case):
    if not (BUILD / "tools/python/varve/__init__.py").exists():
        case.skipTest("the build has no Python package")
    package = importlib.import_module("varve")
    for name in package.__all__:
        yield from describe(name, getattr(package, name))
